//! The cases with known answers.

use opacert_abi::Task;

use crate::dialogue::{case_at, certificate_for, example, learn, task};

#[test]
fn every_opaque_run_is_proved_whatever_the_seed() {
    let expected: toml::Table = example("cases/expected.toml").parse().unwrap();
    let mut count = 0;
    for (name, case) in &expected {
        let runs = case["runs"].as_array().unwrap().iter();
        for run in runs.filter(|run| run["verdict"].as_str() == Some("opaque")) {
            for seed in 0..3 {
                let task = Task { seed, ..task(&case_at(name, &run["delta"].to_string())) };
                assert!(learn(&task).is_some(), "{name} at {} with seed {seed}", run["delta"]);
            }
            count += 1;
        }
    }
    assert!(count >= 18);
}

#[test]
fn it_comes_close_to_the_thresholds() {
    let near = [
        ("paper-vehicle-closed", "1.001"),
        ("paper-three-dim", "0.801"),
        ("paper-non-polynomial", "0.1001"),
        ("hidden-load", "0.5"),
        ("middle", "1"),
        ("sprint", "5.1"),
        ("pendulum", "0.25"),
    ];
    for (name, delta) in near {
        certificate_for(&case_at(name, delta));
    }
}

#[test]
fn it_gives_up_on_systems_that_leak() {
    for (name, delta) in
        [("escape", "2"), ("logistic", "0.2"), ("insulation", "4"), ("paper-vehicle", "0.99")]
    {
        assert_eq!(learn(&task(&case_at(name, delta))), None, "{name}");
    }
}

#[test]
fn the_papers_certificates_fit_on_a_few_lines() {
    for (name, delta) in
        [("paper-vehicle", "1"), ("paper-three-dim", "2.2"), ("paper-non-polynomial", "0.95")]
    {
        let certificate = certificate_for(&case_at(name, delta));
        assert!(certificate.len() < 300, "{certificate}");
    }
}
