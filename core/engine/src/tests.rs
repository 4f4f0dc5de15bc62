//! What must hold even if the prover or the kernel has a bug, which no input can show.

use opacert_kernel::{Derivation, Rejection};
use opacert_prover::Budget;
use {opacert_pwl_adaptive as _, opacert_solver_highs as _};

use crate::{
    Assurance, Engine, Error, Folders, Host, Question, Settings, Source, Standing, Stop, Validity,
    launcher, trial::Trial,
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

fn false_witness() -> (Engine, Question, Trial) {
    let host = Host::new(launcher(), &Folders::default()).unwrap();
    let engine =
        Engine::new(host, Settings { solvers: vec!["highs".into()], ..Settings::default() });
    let question = engine.load(&Source::new("problem", PROBLEM), None, Stop::never()).unwrap();
    let trial = Trial::open(&question, &Source::new("witness", WITNESS)).unwrap();
    (engine, question, trial)
}

#[test]
fn a_false_derivation_never_makes_evidence_valid() {
    for secret_run in [Standing::Proved, Standing::Bounded] {
        let (_, question, mut trial) = false_witness();
        trial.decide(0, &Budget::unlimited());
        trial.judgement.findings[0].standing = secret_run;
        trial.adopt("no-decoy".into(), Derivation::default());
        assert_eq!(trial.conclude(&question, 1), Err(Rejection::Unfinished("no-decoy".into())));
        assert_eq!(trial.conclude(&question, 1), Ok(()));
        assert_eq!(trial.judgement.validity, Validity::Undecided);
        assert!(trial.judgement.findings[1].is_open());
    }
}

#[test]
fn a_violation_against_an_accepted_proof_is_an_internal_error() {
    let (engine, question, Trial { mut judgement, .. }) = false_witness();
    judgement.validity = Validity::Valid(Assurance::Exact);
    match engine.cross_check(&question, &mut judgement, Stop::never()) {
        Err(Error::Internal(message)) => {
            assert!(message.contains("no-decoy is violated at x_hat[0]"))
        }
        other => panic!("{other:?}"),
    }
}
