//! Runs the real program, as a user would. `scripts/test.sh` builds it and its plugins first.

mod cases;
mod inputs;
mod run;
mod scratch;
mod survival;

pub use cases::{Case, Expected, cases};
pub use inputs::run_inputs;
pub use opacert_test_plugins::{build_folder, eventually, folder_with, test_library, workers_for};
pub use run::{Run, command, opacert, program, root};
pub use scratch::Scratch;
pub use survival::holds_for_the_recurrence_alone;

/// The path of a file under `examples/cases`, as in `case("escape/problem.toml")`.
pub fn case(file: &str) -> String {
    root().join("examples/cases").join(file).display().to_string()
}
