//! The set-up on machines that lack something. `scripts/try-bare-debian.sh` tries a real one.

use std::{env, fs, os::unix::fs::PermissionsExt, process::Command};

use opacert_tests::{Run, Scratch, root};

/// A folder whose `bin` has a shell script in place of each of these programs.
fn machine(programs: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::default();
    for (name, script) in programs {
        let file = format!("bin/{name}");
        scratch.write(&file, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(scratch.path(&file), fs::Permissions::from_mode(0o755)).unwrap();
    }
    scratch
}

fn run_on(machine: &Scratch, command: &mut Command) -> Run {
    let path = format!("{}:{}", machine.path("bin").display(), env::var("PATH").unwrap());
    command.env("PATH", path).env("CARGO_TARGET_DIR", machine.path("target"));
    Run::of(command.env("MACHINE", machine.path("")).current_dir(machine.path("")))
}

/// Runs the set-up where no package can be installed.
fn set_up(programs: &[(&str, &str)]) -> Run {
    let closed = ["apt-get", "dpkg-query", "sudo"].map(|name| (name, "exit 1"));
    let machine = machine(&[programs, &closed].concat());
    run_on(&machine, &mut Command::new(root().join("scripts/setup.sh")))
}

#[test]
fn an_old_rust_is_named() {
    for (program, version) in [("cargo", "1.65.0"), ("rustc", "1.94.1"), ("cargo", "1.9.0")] {
        set_up(&[(program, &format!("echo {program} {version}"))])
            .exits(1)
            .logs(&format!("bin/{program} is version {version}; install Rust 1.95"));
    }
}

#[test]
fn every_tool_that_does_not_work_is_named_before_the_build() {
    let cargo = "case $1 in --version) echo cargo 1.100.0;; build) echo building;; \
                 test) echo no libclang here; exit 101;; esac";
    let run = set_up(&[
        ("cargo", cargo),
        ("cmake", "echo this cmake is too old; exit 1"),
        ("pkg-config", "echo -lCbcSolver -lnowhere"),
    ]);
    run.exits(1).logs("the build needs cmake libclang-dev zlib1g-dev (");
    run.logs("this cmake is too old").logs("no libclang here").logs("-lnowhere");
    assert_eq!(run.stdout, "", "nothing is built");
}

#[test]
fn the_cbc_plugin_follows_the_library_that_is_installed() {
    let compiler = r#"case $1 in
        -print-file-name=*) ls "$MACHINE/lib/libCbcSolver.so" 2>/dev/null || echo libCbcSolver.so;;
        *) PATH=${PATH#*:} exec cc "$@";;
    esac"#;
    let machine = machine(&[("cc", compiler)]);
    let script = root().join("plugins/solver-cbc/build.rs");
    let manifest = format!(
        "package = {{ name = 'plugin', edition = '2024', build = {script:?} }}\n\
         lib = {{ crate-type = ['cdylib'], path = 'lib.rs' }}\n[workspace]"
    );
    machine.write("Cargo.toml", manifest);
    // Its script watches a file of this name, and would run each time if there were none.
    ["lib.rs", "build.rs"].iter().for_each(|name| machine.write(name, ""));
    let shell = |line: &str| run_on(&machine, Command::new("sh").args(["-ec", line]));
    let build = "cargo build --offline; objdump -p target/debug/libplugin.so";

    shell(build).exits(0).prints("NEEDED libCbcSolver.so.3");
    for version in [7, 8] {
        // As from a package, the files are older than the last build.
        let name = format!("libCbcSolver.so.{version}");
        let install = format!(
            "rm -rf lib; mkdir lib; cd lib; cc -shared -x c /dev/null -Wl,-soname,{name} -o {name}
             ln -s {name} libCbcSolver.so; touch -h -d 2020-01-01 *"
        );
        shell(&install).exits(0);
        shell(build).exits(0).prints(&format!("NEEDED {name}"));
    }
    let again = shell(build);
    assert!(!again.exits(0).stderr.contains("Compiling"), "{again}");
}
