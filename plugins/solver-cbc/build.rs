#[path = "../link_native.rs"]
mod link_native;

fn main() {
    // Distributions differ in the version that they give the library, so ask the installed one.
    link_native::link_at_load_time("CbcSolver", &installed_version().unwrap_or("3".into()));
}

fn installed_version() -> Option<String> {
    let output = |program, arguments: &[&str]| {
        let output = std::process::Command::new(program).args(arguments).output().ok()?;
        String::from_utf8(output.stdout).ok()
    };
    let library = output("cc", &["-print-file-name=libCbcSolver.so"])?;
    let headers = output("objdump", &["-p", library.trim()])?;
    let name = headers.lines().find(|line| line.contains("SONAME"))?;
    Some(name.split_once(".so.")?.1.trim().into())
}
