use std::{path::Path, process::Command};

#[path = "../link_native.rs"]
mod link_native;

fn main() {
    // Distributions differ in the version that they give the library, so ask the installed one.
    // Where there is none the compiler repeats the bare name.
    let library = output("cc", &["-print-file-name=libCbcSolver.so"]).unwrap_or_default();
    let library = Path::new(library.trim());
    let version = version_of(library).unwrap_or("3".into());
    link_native::link_at_load_time("CbcSolver", &version);

    // Cargo asks again at each build while a watched file is missing: until CBC is installed, and
    // once this version is gone. A package's files keep their old dates, so those would not tell.
    let versioned = library.with_file_name(format!("libCbcSolver.so.{version}"));
    for watched in [library, &versioned] {
        println!("cargo::rerun-if-changed={}", watched.display());
    }
}

fn version_of(library: &Path) -> Option<String> {
    let headers = output("objdump", &["-p", library.to_str()?])?;
    let name = headers.lines().find(|line| line.contains("SONAME"))?;
    Some(name.split_once(".so.")?.1.trim().into())
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    String::from_utf8(Command::new(program).args(arguments).output().ok()?.stdout).ok()
}
