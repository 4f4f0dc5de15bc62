//! Everything in `examples/cases/expected.toml`, through `check` and `verify`.

use std::fs;

use opacert_tests::{Case, Run, Scratch, cases, opacert};
use serde_json::Value;

/// Generous: on an idle machine most runs take well under a second.
const TIMEOUT: &str = "900";

fn files_starting(case: &Case, prefix: &str) -> Vec<String> {
    let entries = fs::read_dir(case.file("")).unwrap().flatten();
    let names = entries.map(|entry| entry.file_name().display().to_string());
    names.filter(|name| name.starts_with(prefix)).collect()
}

fn check(case: &Case, evidence: &str, more: &[&str]) -> Run {
    let (problem, evidence) = (case.problem(), case.file(evidence));
    opacert(&[&["check", &problem, &evidence, "--json", "--timeout", TIMEOUT], more].concat())
}

#[track_caller]
fn assert_valid(run: &Run) {
    let result = run.exits(0).json();
    assert_eq!((&result["result"], &result["assurance"]), (&"valid".into(), &"exact".into()));
    assert_eq!(result["failed"], Value::Array(Vec::new()), "{run}");
    assert_eq!(result["disagreements"], Value::Array(Vec::new()), "{run}");
}

fn evidence_is_judged(case: &Case) {
    for run in &case.runs {
        assert_valid(&check(case, &run.evidence, &["--delta", &run.delta]));
    }
    for file in files_starting(case, "valid-") {
        assert_valid(&check(case, &file, &[]));
    }
    assert_eq!(files_starting(case, "invalid-").len(), case.rejected.len(), "each has its reason");
    for (file, obligation) in &case.rejected {
        let run = check(case, file, &[]);
        let result = run.exits(1).json();
        assert_eq!((&result["result"], &result["assurance"]), (&"invalid".into(), &Value::Null));
        assert!(result["failed"].as_array().unwrap().contains(&obligation[..].into()), "{run}");
        assert!(result["counterexamples"][obligation]["point"].is_object(), "{run}");
    }
}

fn verdicts_are_found_and_replay(case: &Case) {
    for expected in &case.runs {
        let (scratch, problem) = (Scratch::default(), case.problem());
        let options = ["--json", "--out", "out", "--threads", "1", "--timeout", TIMEOUT];
        let run = scratch
            .opacert(&[&["verify", &problem, "--delta", &expected.delta], &options[..]].concat());
        let (code, verdict, evidence) = match expected.opaque {
            true => (0, "opaque", "out/certificate.json"),
            false => (1, "not-opaque", "out/witness.json"),
        };
        let result = run.exits(code).json();
        assert_eq!((&result["verdict"], &result["assurance"]), (&verdict.into(), &"exact".into()));
        assert_eq!(result["delta"].to_string(), expected.delta);
        assert_eq!(result["learner"].is_string(), expected.opaque, "{run}");
        let replay = ["check", "out/problem.toml", evidence, "--proof", "out/proof", "--json"];
        assert_valid(&scratch.opacert(&replay));
    }
}

macro_rules! for_each_case {
    ($($name:ident)+) => {
        const NAMES: &[&str] = &[$(stringify!($name)),+];
        $(mod $name {
            #[test]
            fn check() {
                super::evidence_is_judged(&super::named(stringify!($name)));
            }

            #[test]
            fn verify() {
                super::verdicts_are_found_and_replay(&super::named(stringify!($name)));
            }
        })+
    };
}

fn named(name: &str) -> Case {
    cases().into_iter().find(|case| case.name.replace('-', "_") == name).unwrap()
}

for_each_case! {
    paper_vehicle paper_vehicle_closed paper_three_dim paper_non_polynomial spike escape sprint
    speedometer speedometer_window hidden_load logistic pendulum building_7 quadruple_tank rooms_5
    rooms_24 quadcopter middle insulation thermostat battery_size
}

#[test]
fn no_case_is_left_out() {
    let listed: Vec<String> = cases().iter().map(|case| case.name.replace('-', "_")).collect();
    assert_eq!(listed, NAMES);
}
