//! Each rule that horizons, modes, input limits and the other notions add has a certificate that
//! it alone rejects: the same certificate is valid once the problem drops the feature.

use opacert_tests::Scratch;
use serde_json::{Value, json};

const SHIFT_BY_ONE: &str = "abs(x_hat - x - 1)";

/// A point that moves by up to 1 on a line. The window keeps it clear of the far wall.
fn line(more: &str) -> String {
    format!(
        "state.x = [0, 20]\ndynamics.x = 'x + u'\noutput.y = 'x'\n\
         sets.secret = 'x < 1'\nsets.window = 'x <= 10'\n{more}"
    )
}

fn certificate(barrier: &str, start: &str, input: &str) -> Value {
    json!({
        "format": "opacert-certificate/1", "barrier": barrier,
        "decoy_start": { "x": start }, "decoy_input": { "u": input },
    })
}

/// The obligations that `check` refutes.
fn failed(problem: &str, evidence: &Value) -> Value {
    let scratch = Scratch::with(&[("p.toml", problem), ("e.json", &evidence.to_string())]);
    let run = scratch.opacert(&["check", "p.toml", "e.json", "--json", "--threads", "1"]);
    let failed = run.json()["failed"].clone();
    run.exits((failed != json!([])).into());
    failed
}

#[track_caller]
fn only_rejects(obligation: &str, evidence: &Value, without: &str, with: &str) {
    assert_eq!(failed(without, evidence), json!([]));
    assert_eq!(failed(with, evidence), json!([obligation]));
}

#[test]
fn a_decoy_must_be_non_secret_whenever_the_run_is_secret() {
    let problem = |notion| {
        let more = format!("delta = 1\ninput.u = [-1, 1]\nnotion = '{notion}'");
        line(&more).replace("'x < 1'", "'x < 1 or 6 <= x <= 8'") + "\nsets.initial = 'x <= 2'"
    };
    // The decoy clears the secret starts, but not the wider part of the secret set that comes later.
    let evidence = certificate("max(x - x_hat, x_hat - x - 1)", "if(x < 1, x + 1, x)", "u");
    for notion in ["current-state", "infinite-step"] {
        only_rejects("secret-masked", &evidence, &problem("initial-state"), &problem(notion));
    }
}

#[test]
fn under_the_other_notions_every_start_needs_a_decoy() {
    let problem = |notion| line(&format!("delta = 1\ninput.u = [-1, 1]\nnotion = '{notion}'"));
    let evidence = certificate(SHIFT_BY_ONE, "if(x < 1, x + 1, x)", "u");
    only_rejects("start-related", &evidence, &problem("initial-state"), &problem("current-state"));
}

#[test]
fn the_last_output_within_the_horizon_must_be_close() {
    let problem = |horizon| line(&format!("delta = 1.5\ninput.u = [0, 1]\nhorizon = {horizon}"));
    let drifting =
        certificate("max(x + 1 - x_hat, x_hat - x - 1 - 0.1*step)", "x + 1", "min(u + 0.1, 1)");
    only_rejects("outputs-close", &drifting, &problem(5), &problem(6));
}

#[test]
fn the_last_step_within_the_horizon_must_keep_the_pair_related() {
    let problem = |horizon| line(&format!("delta = 1\ninput.u = [0, 1]\nhorizon = {horizon}"));
    let tiring = certificate(SHIFT_BY_ONE, "x + 1", "if(step < 3, u, 0)");
    only_rejects("step-related", &tiring, &problem(3), &problem(4));
}

#[test]
fn a_witness_must_end_within_the_horizon() {
    let problem = |horizon| line(&format!("delta = 0.5\ninput.u = [0, 1]\nhorizon = {horizon}"));
    let witness = json!({ "format": "opacert-witness/1", "start": { "x": 0 }, "inputs": [{ "u": 1 }, { "u": 1 }] });
    only_rejects("secret-run", &witness, &problem(2), &problem(1));
}

#[test]
fn an_input_limit_is_judged_at_the_decoys_own_state() {
    let problem =
        |limit| line(&format!("delta = 1\ninput.u = [0, 1]\nsets.input = 'u <= {limit}'"));
    let copying = certificate(SHIFT_BY_ONE, "x + 1", "u");
    only_rejects("input-allowed", &copying, &problem("0.5 + 0.01*x"), &problem("0.5 - 0.01*x"));
}

#[test]
fn a_decoys_input_must_be_one_of_the_modes() {
    let problem =
        |input| line(&format!("delta = 1\ninput.u = {input}")).replace("x + u", "x + 0*u");
    let between = certificate(SHIFT_BY_ONE, "x + 1", "0.5");
    only_rejects("input-allowed", &between, &problem("[0, 1]"), &problem("{ values = [0, 1] }"));
}

#[test]
fn a_decoys_state_must_be_one_of_the_modes() {
    let problem = |state, next| {
        format!(
            "delta = 1\nstate.x = {state}\ninput.u = [0, 2]\ndynamics.x = '{next}'\n\
             output.y = 'x'\nsets.secret = 'x == 0'\nsets.window = 'x == 0'"
        )
    };
    let (range, modes) = ("[0, 2]", "{ values = [0, 1, 2] }");
    let starts_between = certificate("x_hat - 1", "0.5", "u");
    only_rejects("start-allowed", &starts_between, &problem(range, "x"), &problem(modes, "x"));
    let steps_between = certificate("x_hat - 1", "1", "0.5");
    only_rejects("decoy-stays", &steps_between, &problem(range, "u"), &problem(modes, "u"));
}

#[test]
fn each_output_has_its_own_precision() {
    let problem = |delta| line(&format!("delta = {delta}\ninput.u = [0, 1]\noutput.z = '0.1*x'"));
    let copying = certificate(SHIFT_BY_ONE, "x + 1", "u");
    only_rejects(
        "outputs-close",
        &copying,
        &problem("{ y = 1, z = 0.1 }"),
        &problem("{ y = 9, z = 0.09 }"),
    );
}
