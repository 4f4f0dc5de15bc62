//! The further problems are all in their index, and all opaque by the polyhedral or the finite learner.

use std::fs;

use opacert_tests::{opacert, root};

#[test]
fn every_further_problem_is_listed_and_opaque() {
    let folder = root().join("examples/further");
    let index = fs::read_to_string(folder.join("README.md")).unwrap();
    let listed: Vec<&str> =
        index.lines().filter_map(|row| row.strip_prefix("| [")?.split(']').next()).collect();
    assert_eq!(listed.len() + 1, fs::read_dir(&folder).unwrap().count(), "beside the index");
    for name in listed {
        let problem = format!("examples/further/{name}.toml");
        let learner = if name == "automaton" { "finite" } else { "polyhedral" };
        let options = ["--learner", learner, "--json", "--threads", "1", "--timeout", "900"];
        let result = opacert(&[&["verify", &problem], &options[..]].concat()).json();
        assert_eq!(result["verdict"], "opaque", "{name}: {result}");
        assert_eq!(result["assurance"], "exact", "{name}: {result}");
    }
}
