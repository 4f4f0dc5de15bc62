//! Plays the engine's part.

use std::fs;
use std::path::Path;

use opacert_abi::{Counterexample, Feedback, Learner, Parameters, Plugin, Proposal, Session, Task};
use opacert_files::{parse_problem, read_evidence};
use opacert_learner_polyhedral::Polyhedral;
use opacert_model::Problem;
use opacert_prover::{Budget, Outcome, decide};

const MOST_PROPOSALS: usize = 400;
const NODES: u64 = 20_000;

/// The text of a file under `examples`.
pub fn example(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(file))
        .unwrap()
}

pub fn case_at(name: &str, delta: &str) -> String {
    let line = |line: &str| {
        if line.starts_with("delta =") { format!("delta = {delta}\n") } else { format!("{line}\n") }
    };
    example(&format!("cases/{name}/problem.toml")).lines().map(line).collect()
}

pub fn defaults(plugin: &dyn Plugin) -> Parameters {
    let parameters = plugin.info().parameters.into_iter();
    Parameters(
        parameters.filter_map(|parameter| Some((parameter.name, parameter.default?))).collect(),
    )
}

pub fn task(problem: &str) -> Task {
    Task { problem: problem.into(), settings: defaults(&Polyhedral), ..Task::default() }
}

/// The next certificate and its kind, or `None` if the learner gives up.
pub fn next_candidate(
    session: &mut dyn Session,
    mut feedback: Feedback,
) -> Option<(String, String)> {
    for _ in 0..MOST_PROPOSALS {
        match session.propose(&feedback).unwrap() {
            Proposal::Candidate { certificate, note, .. } => return Some((certificate, note)),
            Proposal::Working { .. } => feedback = Feedback::None,
            Proposal::GaveUp { .. } => return None,
        }
    }
    panic!("neither a candidate nor an end after {MOST_PROPOSALS} proposals");
}

fn judge(problem: &Problem, certificate: &str) -> Feedback {
    let mut undecided = Vec::new();
    for query in read_evidence(certificate, problem).unwrap().obligations(problem) {
        match decide(&query, &Budget::of_nodes(NODES)) {
            Outcome::Proved(_) => {}
            Outcome::Undecided(_) => undecided.push(query.name),
            Outcome::Refuted(found) => {
                let point = found.point.into_iter().map(|named| (named.name, named.value.to_f64()));
                let obligation = found.obligation.name().into();
                return Feedback::Refuted(vec![Counterexample {
                    obligation,
                    point: point.collect(),
                    violation: 0.0,
                }]);
            }
        }
    }
    if undecided.is_empty() { Feedback::Accepted } else { Feedback::Undecided(undecided) }
}

/// The first certificate that is proved, and its kind.
pub fn learn(task: &Task) -> Option<(String, String)> {
    let (problem, mut session) =
        (parse_problem(&task.problem).unwrap(), Polyhedral.start(task).unwrap());
    let mut feedback = Feedback::None;
    loop {
        let candidate = next_candidate(&mut *session, feedback)?;
        feedback = judge(&problem, &candidate.0);
        if feedback == Feedback::Accepted {
            return Some(candidate);
        }
    }
}

#[track_caller]
pub fn certificate_for(problem: &str) -> String {
    learn(&task(problem)).unwrap_or_else(|| panic!("no certificate for\n{problem}")).0
}
