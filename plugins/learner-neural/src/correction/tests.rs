use opacert_abi::{Counterexample, Feedback, Parameters, Plugin, Proposal, Task};
use opacert_files::{CertificateFile, parse_problem, read_evidence};
use opacert_prover::{Budget, Outcome, decide};
use opacert_synthesis::Toolbox;

use crate::settings::Settings;
use crate::{Neural, toolbox};

/// A proved certificate, from nothing but corrections of a decoy that is shaken off.
fn corrected(problem: &str, decoy: &str) -> CertificateFile {
    let defaults = Neural.info().parameters.into_iter().filter_map(|p| Some((p.name, p.default?)));
    let settings = Settings::read(&Parameters(defaults.collect())).unwrap();
    let given = format!(r#"{{ "format": "opacert-certificate/1", "barrier": "1", {decoy} }}"#);
    let task = Task { problem: problem.into(), start_from: Some(given), ..Task::default() };
    let tools =
        |plant: &_| Toolbox { members: super::corrected(&settings), ..toolbox(plant, settings) };
    let (mut session, mut feedback) =
        (opacert_synthesis::start(&task, tools).unwrap(), Feedback::None);
    let problem = parse_problem(problem).unwrap();
    loop {
        let certificate =
            match session.propose(&std::mem::replace(&mut feedback, Feedback::None)).unwrap() {
                Proposal::Candidate { certificate, .. } => certificate,
                Proposal::Working { .. } => continue,
                Proposal::GaveUp { reason } => panic!("{reason}"),
            };
        let queries = read_evidence(&certificate, &problem).unwrap().obligations(&problem);
        let fault =
            queries.iter().find_map(|query| match decide(query, &Budget::of_nodes(200_000)) {
                Outcome::Proved(_) => None,
                Outcome::Undecided(_) => {
                    Some(Feedback::Undecided(vec![query.obligation.to_string()]))
                }
                Outcome::Refuted(found) => Some(Feedback::Refuted(vec![Counterexample {
                    obligation: query.obligation.to_string(),
                    point: found.point.into_iter().map(|at| (at.name, at.value.to_f64())).collect(),
                    violation: 0.0,
                }])),
            });
        match fault {
            Some(fault) => feedback = fault,
            None => return CertificateFile::from_json(&certificate).unwrap(),
        }
    }
}

#[test]
fn training_mends_a_copied_input_that_is_shaken_off() {
    let problem = include_str!("../../tests/learner/problems/unknown-gain.toml");
    let decoy =
        r#""decoy_start": { "speed": "speed", "gain": "1.5" }, "decoy_input": { "push": "push" }"#;
    assert!(corrected(problem, decoy).decoy_input[0].value.contains("q("));
}

#[test]
fn training_finds_a_head_start() {
    let problem = include_str!("../../tests/learner/problems/head-start.toml");
    let decoy = r#""decoy_start": { "x": "x", "drift": "0.9" }, "decoy_input": {}"#;
    assert!(corrected(problem, decoy).decoy_start[0].value.contains("p("));
}
