//! Finds the libraries that tests load, and watches for processes that are left behind.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

/// The folder that holds the program and its plugins. A test binary lies one level below it.
pub fn build_folder() -> PathBuf {
    env::current_exe()
        .expect("a test has a path")
        .ancestors()
        .nth(2)
        .expect("tests lie in deps/")
        .to_owned()
}

/// One of this package's examples.
pub fn test_library(name: &str) -> PathBuf {
    built(build_folder().join(format!("examples/lib{name}.so")))
}

pub fn solver_library(name: &str) -> PathBuf {
    built(build_folder().join(format!("libopacert_solver_{name}.so")))
}

fn built(library: PathBuf) -> PathBuf {
    assert!(library.exists(), "{} is not built; scripts/test.sh builds it", library.display());
    library
}

/// A new folder with a copy of each library.
pub fn folder_with(libraries: &[PathBuf]) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder");
    for library in libraries {
        fs::copy(library, folder.path().join(library.file_name().expect("a file")))
            .expect("a copy");
    }
    folder
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this lies in tests/plugins")
}

/// Builds a crate that is no member of the workspace, as its author would, and returns its library.
pub fn build_outside(crate_folder: &str, library: &str) -> PathBuf {
    // Starting from our lock file gives it versions that have already been downloaded.
    let lock = repository().join(crate_folder).join("Cargo.lock");
    fs::copy(repository().join("Cargo.lock"), lock).expect("a copy");
    build(crate_folder, library, "--offline")
}

/// The same for a crate that keeps its own lock file, whose versions may no longer be ours.
pub fn build_locked(crate_folder: &str, library: &str) -> PathBuf {
    build(crate_folder, library, "--locked")
}

fn build(crate_folder: &str, library: &str, versions: &str) -> PathBuf {
    let (folder, target) =
        (repository().join(crate_folder), build_folder().with_file_name("outside"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", versions, "--target-dir"]).arg(&target).current_dir(folder);
    let output = cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").output().expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    target.join(format!("debug/lib{library}.so"))
}

/// How many living processes are workers for a library in this folder, or were started by one.
pub fn workers_for(folder: &Path) -> usize {
    let mark =
        format!("OPACERT_WORKER={}/", folder.canonicalize().expect("the folder exists").display());
    let processes = fs::read_dir("/proc").expect("Linux has /proc").flatten();
    let environments =
        processes.filter_map(|process| fs::read(process.path().join("environ")).ok());
    environments.filter(|environment| String::from_utf8_lossy(environment).contains(&mark)).count()
}

/// Waits for something that happens at once on an idle machine.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened that {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
