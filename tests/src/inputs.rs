//! The groups of small inputs under `tests/inputs`, each with its right exit codes.

use std::fs;

use crate::{Run, command, root};

/// Runs each input of a group as its `expected.toml` says, checks the exit code, and returns the
/// runs by name.
#[track_caller]
pub fn run_inputs(group: &str) -> Vec<(String, Run)> {
    let folder = root().join("tests/inputs").join(group);
    let text = fs::read_to_string(folder.join("expected.toml")).expect("the group is listed");
    let expected: toml::Table = text.parse().expect("the list is TOML");
    assert_eq!(expected.len() + 1, fs::read_dir(&folder).expect("it is a folder").count());
    let each = expected.into_iter().map(|(name, entry)| {
        let list = |key: &str| entry[key].as_array().expect("it is a list").iter();
        let right: Vec<_> = list("exit").map(toml::Value::as_integer).collect();
        // Where `unknown` is right, there is no need to wait for it.
        let timeout = if right.contains(&Some(3)) { "4" } else { "120" };
        let words = list("command").filter_map(toml::Value::as_str);
        let arguments: Vec<_> = words.chain(["--timeout", timeout]).collect();
        let run = Run::of(command(&arguments).current_dir(folder.join(&name)));
        assert!(right.contains(&run.code.map(i64::from)), "{name}: {}\n{run}", entry["why"]);
        if run.code == Some(2) {
            run.logs("--> problem.toml:");
        }
        (name, run)
    });
    each.collect()
}
