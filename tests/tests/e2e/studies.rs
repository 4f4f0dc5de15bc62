//! Each study reaches the verdict that its index states, with an exact proof.

use std::fs;

use opacert_tests::{opacert, root};

#[test]
fn every_study_has_the_verdict_in_the_index() {
    let folder = root().join("examples/studies");
    let index = fs::read_to_string(folder.join("README.md")).unwrap();
    let studies = fs::read_dir(&folder).unwrap().flatten().filter(|entry| entry.path().is_dir());
    let mut verdicts = Vec::new();
    for name in studies.map(|entry| entry.file_name().display().to_string()) {
        let problem = format!("examples/studies/{name}/problem.toml");
        let result =
            opacert(&["verify", &problem, "--json", "--threads", "1", "--timeout", "900"]).json();
        assert_eq!(result["assurance"], "exact", "{name}: {result}");
        let verdict = format!("`{}`", result["verdict"].as_str().unwrap());
        let row = index.lines().find(|line| line.starts_with(&format!("| [{name}]")));
        assert!(row.is_some_and(|row| row.contains(&verdict)), "{name} is {verdict}");
        verdicts.push(verdict);
    }
    assert_eq!(verdicts.len(), index.lines().filter(|line| line.starts_with("| [")).count());
}
