//! The suite for learners. It plays the engine's part, on systems that are easy or odd.

use opacert_abi::{Counterexample, Feedback, Proposal};
use opacert_files::{parse_problem, read_evidence};
use opacert_host::{LearnerHandle, Stop};
use opacert_model::Problem;
use opacert_prover::{Budget, Outcome, attack, decide};

use crate::suite::{Checked, EFFORT, Miss, Suite, require};

const ROUNDS_TO_LEARN: usize = 300;
/// Enough to see how a learner begins.
const FEW_ROUNDS: usize = 3;
const NODES: u64 = 20_000;

/// Stable, with room to spare: a decoy may start nearby and copy the input.
const EASY: &str = "delta = 0.5
    state = { x1 = [0, 1], x2 = [0, 1] }
    input.u = [0.2, 0.8]
    dynamics = { x1 = '0.5*x1 + 0.5*u', x2 = '0.5*x2 + 0.25*x1 + 0.1' }
    output.y = 'x1'
    sets.secret = 'x1 > 0.9'\n";

/// Each uses parts of the format that a learner may not have expected.
const ODD: [&str; 3] = [
    "delta = 0
     state = { 'θ' = [1, 2], still = [3, 3] }
     dynamics = { 'θ' = 'sqrt(θ)', still = 'still' }
     output.y = 'still'
     sets = { secret = 'θ^2 > 2', window = 'θ <= 1.9' }",
    "delta = { a = 0.5, b = 0 }
     horizon = 3
     observed_inputs = ['w']
     state = { x = [0, 1], on = { values = [0, 1] } }
     input = { v = { values = [0, 1] }, w = [0, 0.1] }
     dynamics = { x = 'if(on == 1, 0.5*x + 0.4, 0.5*x) + w', on = 'v' }
     output = { a = 'x', b = 'on' }
     sets = { secret = 'x < 0.1 or x > 0.9', input = 'w <= x' }",
    "delta = 0.5
     notion = 'current-state'
     state.x = [-1, 1]
     input.u = [-1, 1]
     dynamics.x = '0.5*sin(x) + 0.5*u'
     output.y = 'x'
     sets.secret = 'abs(x) < 0.1'",
];

pub(crate) const SUITE: &Suite<LearnerHandle> = &[
    ("learns a certificate for an easy system", learns),
    ("makes the same proposals from the same seed", repeats),
    ("takes every kind of feedback", takes_any_feedback),
    ("copes with problems that may not suit it", |learner, stop| {
        ODD.iter().try_for_each(|text| converse(learner, text, FEW_ROUNDS, stop).map(drop))
    }),
];

/// The proposals of one session, and whether the last was accepted.
fn converse(
    learner: &mut LearnerHandle,
    text: &str,
    rounds: usize,
    stop: Stop,
) -> Checked<(Vec<Proposal>, bool)> {
    let problem = parse_problem(text).expect("the suite's problems are well written");
    learner.start(text, 1, None, stop)?;
    let (mut proposals, mut feedback) = (Vec::new(), Feedback::None);
    while proposals.len() < rounds && feedback != Feedback::Accepted {
        proposals.push(learner.propose(&feedback, stop)?);
        feedback = match &proposals[proposals.len() - 1] {
            Proposal::Candidate { certificate, .. } => judge(&problem, certificate)?,
            Proposal::Working { .. } => Feedback::None,
            Proposal::GaveUp { .. } => break,
        };
    }
    Ok((proposals, feedback == Feedback::Accepted))
}

fn judge(problem: &Problem, certificate: &str) -> Checked<Feedback> {
    let evidence = read_evidence(certificate, problem)
        .map_err(|why| Miss::Wrong(format!("its candidate cannot be read: {why}")))?;
    let queries = evidence.obligations(problem);
    let mut refuted: Vec<_> = queries.iter().filter_map(|query| attack(query, 0, EFFORT)).collect();
    let mut undecided = Vec::new();
    for query in &queries {
        match refuted.is_empty().then(|| decide(query, &Budget::of_nodes(NODES))) {
            Some(Outcome::Refuted(counterexample)) => refuted.push(counterexample),
            Some(Outcome::Undecided(_)) => undecided.push(query.obligation.to_string()),
            Some(Outcome::Proved(_)) | None => {}
        }
    }
    let told = refuted.into_iter().map(|found| Counterexample {
        obligation: found.obligation.to_string(),
        point: found.point.into_iter().map(|x| (x.name, x.value.to_f64())).collect(),
        violation: 0.0,
    });
    Ok(match (told.collect::<Vec<_>>(), undecided) {
        (told, _) if !told.is_empty() => Feedback::Refuted(told),
        (_, undecided) if !undecided.is_empty() => Feedback::Undecided(undecided),
        _ => Feedback::Accepted,
    })
}

fn learns(learner: &mut LearnerHandle, stop: Stop) -> Checked {
    let (proposals, accepted) = converse(learner, EASY, ROUNDS_TO_LEARN, stop)?;
    match proposals.last() {
        // A learner may be made for other systems, and say so at once.
        Some(Proposal::GaveUp { reason }) if proposals.len() == 1 => {
            Err(Miss::NotApplicable(format!("it declined: {reason}")))
        }
        _ => require(accepted, || format!("none of its {} proposals was valid", proposals.len())),
    }
}

fn repeats(learner: &mut LearnerHandle, stop: Stop) -> Checked {
    let first = converse(learner, EASY, FEW_ROUNDS, stop)?;
    let second = converse(&mut learner.clone(), EASY, FEW_ROUNDS, stop)?;
    require(first == second, || "two sessions differ".into())
}

fn takes_any_feedback(learner: &mut LearnerHandle, stop: Stop) -> Checked {
    let refuted = |obligation: &str, point: &[(&str, f64)]| {
        let point = point.iter().map(|&(name, value)| (name.into(), value)).collect();
        Feedback::Refuted(vec![Counterexample {
            obligation: obligation.into(),
            point,
            violation: 1.0,
        }])
    };
    let elsewhere = r#"{ "format": "opacert-certificate/1", "barrier": "1",
        "decoy_start": { "x1": "0", "x2": "0" }, "decoy_input": { "u": "u" } }"#;
    learner.start(EASY, u64::MAX, Some(elsewhere), stop)?;
    for feedback in [
        Feedback::None,
        refuted("start-related", &[("x1", 1.0), ("x2", 0.0)]),
        refuted("newer-obligation", &[]),
        Feedback::Undecided(vec!["step-related".into()]),
        Feedback::Accepted,
    ] {
        learner.propose(&feedback, stop)?;
    }
    Ok(())
}
