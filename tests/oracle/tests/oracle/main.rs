//! Seeded random cases, judged by us and by programs that share no code with us.
//!
//! A quick sample runs by default. `OPACERT_ORACLE_CASES` sets how many, and `OPACERT_ORACLE_SEED`
//! the first seed.

mod enclosures;
mod functions;
mod verdicts;

use std::env;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

fn seeds(default_count: u64) -> Range<u64> {
    let setting =
        |name| env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let first = setting("OPACERT_ORACLE_SEED").unwrap_or(0);
    first..first + setting("OPACERT_ORACLE_CASES").unwrap_or(default_count)
}

/// What one of the scripts in `python/` prints.
fn python(script: &str, arguments: &[String]) -> String {
    let python = opacert_test_plugins::build_folder().with_file_name("venv/bin/python");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(script);
    let output = Command::new(python).arg("-B").arg(script).args(arguments).output();
    let output = output.expect("scripts/test.sh installs the Python tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
