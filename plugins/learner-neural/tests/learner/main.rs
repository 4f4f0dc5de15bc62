//! The learner in one process, with the exact prover as its judge.

mod features;
mod sessions;
mod targets;

use opacert_abi::{Counterexample, Feedback, Learner, Parameters, Plugin, Proposal, Task};
use opacert_files::{parse_problem, read_evidence};
use opacert_learner_neural::Neural;
use opacert_prover::{Budget, Outcome, decide};

const NODES: u64 = 200_000;

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).expect(path)
}

fn case(name: &str) -> String {
    read(&format!("../../examples/cases/{name}/problem.toml"))
}

/// With the default settings and seed 0.
fn task(problem: String) -> Task {
    let defaults = Neural.info().parameters.into_iter().filter_map(|p| Some((p.name, p.default?)));
    Task { problem, settings: Parameters(defaults.collect()), ..Task::default() }
}

fn judge(problem: &str, certificate: &str) -> Feedback {
    let problem = parse_problem(problem).unwrap();
    let evidence = read_evidence(certificate, &problem).expect(certificate);
    for query in evidence.obligations(&problem) {
        let obligation = query.obligation.to_string();
        match decide(&query, &Budget::of_nodes(NODES)) {
            Outcome::Proved(_) => {}
            Outcome::Undecided(_) => return Feedback::Undecided(vec![obligation]),
            Outcome::Refuted(found) => {
                let point =
                    found.point.into_iter().map(|at| (at.name, at.value.to_f64())).collect();
                return Feedback::Refuted(vec![Counterexample {
                    obligation,
                    point,
                    violation: 0.0,
                }]);
            }
        }
    }
    Feedback::Accepted
}

/// A proved certificate, or why the learner gave up.
fn learn(task: &Task) -> Result<String, String> {
    let (mut session, mut feedback) = (Neural.start(task).unwrap(), Feedback::None);
    loop {
        feedback = match session.propose(&feedback).unwrap() {
            Proposal::GaveUp { reason } => return Err(reason),
            Proposal::Working { .. } => Feedback::None,
            Proposal::Candidate { certificate, .. } => match judge(&task.problem, &certificate) {
                Feedback::Accepted => return Ok(certificate),
                other => other,
            },
        };
    }
}
