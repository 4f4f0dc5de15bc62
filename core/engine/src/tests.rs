//! What must hold even if the prover or the kernel has a bug, which no input can show, and
//! how much work the prover is allowed.

use opacert_kernel::{Derivation, Rejection};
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
        examination.decide(0, None, 1, Stop::NEVER);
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

/// The decoy's next state is exactly on a wall, so nearly every branch needs long rationals.
#[test]
fn a_look_ends_when_its_pivots_have_used_it_up() {
    let problem = r#"
        delta = 1
        state = { a = [0, 50], b = [0, 50] }
        input = { u = [0, 1], v = [0, 1] }
        dynamics.a = "0.892*a + 0.05*b - 0.008 + 0.0036*u*(50 - a)"
        dynamics.b = "0.892*b + 0.05*a - 0.008 + 0.0036*v*(50 - b)"
        output.y = "b"
        sets = { initial = "21 <= a <= 22 and 21 <= b <= 22", secret = "a >= 21.5" }
    "#;
    let steering = |own: &str, other: &str, input: &str| {
        let gap = format!("0.892*({own} - {own}_hat) + 0.05*({other} - {other}_hat)");
        let gain = format!("max(0.0036*(50 - {own}_hat), 0.002)");
        format!("max(min(({gap} + 0.0036*{input}*(50 - {own}))/{gain}, 1), 0)")
    };
    let certificate = serde_json::json!({
        "format": "opacert-certificate/1",
        "barrier": "max(a_hat - a, a - a_hat - 0.51, b_hat - b, b - b_hat - 0.231)",
        "decoy_start": { "a": "21.49", "b": "b" },
        "decoy_input": { "u": steering("a", "b", "u"), "v": steering("b", "a", "v") },
    });
    let (engine, ..) = false_witness();
    let question = engine.load(&Source::new("problem", problem), None, Stop::NEVER).unwrap();
    let certificate = Source::new("certificate", certificate.to_string());
    let mut examination = Examination::open(&question, &certificate, Stop::NEVER).unwrap();
    let stays = examination.queries.iter().position(|it| it.name == "decoy-stays").unwrap();
    let spent = examination.decide(stays, Some(0.2), 1, Stop::NEVER);
    // Running out of branches alone would count as just the look's length.
    assert!(spent > 0.2 && spent < 0.6, "{spent}");
    assert!(examination.judgement.findings[stays].is_open() && !examination.is_stuck);
}
