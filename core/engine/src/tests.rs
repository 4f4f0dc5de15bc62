//! What must hold even if the prover or the kernel has a bug, which no input can show.

use opacert_kernel::{Derivation, Rejection};
use opacert_prover::Budget;
use {opacert_pwl_adaptive as _, opacert_solver_highs as _};

use crate::{
    Assurance, Engine, Error, Folders, Host, QueryStatus, Question, Settings, Source, Stop,
    Validity, examination::Examination, launcher,
};

const PROBLEM: &str = r#"
    delta = 2
    state.x = [0, 9]
    dynamics.x = "x/2"
    output.y = "x"
    sets.secret = "x < 1"
"#;
/// The run is secret, and has a decoy.
const WITNESS: &str = r#"{ "format": "opacert-witness/1", "start": { "x": 0 }, "inputs": [{}] }"#;

fn false_witness() -> (Engine, Question, Examination) {
    let host = Host::new(launcher(), &Folders::default()).unwrap();
    let engine =
        Engine::new(host, Settings { solvers: vec!["highs".into()], ..Settings::default() });
    let question = engine.load(&Source::new("problem", PROBLEM), None, Stop::NEVER).unwrap();
    let examination =
        Examination::open(&question, &Source::new("witness", WITNESS), Stop::NEVER).unwrap();
    (engine, question, examination)
}

#[test]
fn a_false_derivation_never_makes_evidence_valid() {
    for secret_run in [QueryStatus::Proved, QueryStatus::Bounded] {
        let (_, _, mut examination) = false_witness();
        examination.decide(0, &Budget::unlimited());
        examination.judgement.findings[0].status = secret_run;
        examination.adopt("no-decoy".into(), Derivation::default());
        assert_eq!(examination.conclude(1), Err(Rejection::Unfinished("no-decoy".into())));
        assert_eq!(examination.conclude(1), Ok(()));
        assert_eq!(examination.judgement.validity(), Validity::Undecided);
        assert!(examination.judgement.findings[1].is_open());
    }
}

#[test]
fn a_violation_against_an_accepted_proof_is_an_internal_error() {
    let (engine, question, false_one) = false_witness();
    let report = engine.panel(Stop::NEVER).unwrap().cross_check(&false_one.queries, Stop::NEVER);
    // Where nothing is within δ the witness is valid, so the report is as good as a kernel's bug.
    let (exact, witness) = (question.at(0.into()).unwrap(), Source::new("witness", WITNESS));
    let mut judgement = engine.judge(&exact, &witness, None, Stop::NEVER).unwrap();
    assert_eq!(judgement.assurance(), Some(Assurance::Exact));
    match engine.compare(&mut judgement, report) {
        Err(Error::Internal(message)) => {
            assert!(message.contains("no-decoy is violated at x_hat[0]"))
        }
        other => panic!("{other:?}"),
    }
}
