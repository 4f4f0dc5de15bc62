//! The build script's part of a plugin whose solver is a shared library that may be absent.

use std::{env, path::PathBuf, process::Command};

/// Links against an empty stand-in for `libNAME.so.VERSION`. The plugin then builds without the
/// solver, works as soon as the solver is installed, and until then fails to load with its name.
pub fn link_at_load_time(name: &str, version: &str) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let stand_in = folder.join(format!("lib{name}.so"));
    // Rust links with `cc` too. `CC` may be more than a program's name, as in `ccache gcc`.
    let status = Command::new("cc")
        .args([
            "-shared",
            "-x",
            "c",
            "/dev/null",
            &format!("-Wl,-soname,lib{name}.so.{version}"),
            "-o",
        ])
        .arg(&stand_in)
        .status()
        .expect("a C compiler is needed");
    assert!(status.success(), "could not build {}", stand_in.display());

    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-arg-cdylib=-Wl,--no-as-needed");
    println!("cargo::rustc-link-arg-cdylib={}", stand_in.display());
    // The old-style tag also applies to the libraries that the solver needs in turn.
    println!(
        "cargo::rustc-link-arg-cdylib=-Wl,--disable-new-dtags,-rpath,$ORIGIN/native:$ORIGIN/../native"
    );
    println!("cargo::rerun-if-changed=build.rs");
}
