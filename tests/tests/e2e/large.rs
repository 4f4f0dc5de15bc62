//! Large problems that are easy, each beside a twin that is wrong. No test measures time, but a cost
//! that grows too fast runs into the time-out.

use opacert_tests::{Run, Scratch};
use serde_json::{Value, json};

fn check(problem: &str, evidence: &Value) -> Run {
    let scratch = Scratch::with(&[("p.toml", problem), ("e.json", &evidence.to_string())]);
    scratch.opacert(&["check", "p.toml", "e.json", "--threads", "1"])
}

fn certificate(barrier: &str, start: &Value, input: &Value) -> Value {
    json!({ "format": "opacert-certificate/1", "barrier": barrier, "decoy_start": start, "decoy_input": input })
}

/// One stable state, and a certificate in which the decoy's input is `copy`.
fn lag(step: &str, input: &str, definitions: &str, copy: &str) -> Run {
    let problem = format!(
        "delta = 0.2\nstate.x = [0, 1]\ninput.u = {input}\ndynamics.x = '{step}'\noutput.y = 'x'\n\
         sets.secret = 'x > 0.9'\n[definitions]\n{definitions}"
    );
    check(
        &problem,
        &certificate("abs(x - x_hat) - 0.15", &json!({ "x": "0.88" }), &json!({ "u": copy })),
    )
}

#[test]
fn an_input_of_a_thousand_levels() {
    let levels = format!("{{ values = {:?} }}", Vec::from_iter(0..1000));
    lag("0.5*x + 0.0004*u", &levels, "", "u").exits(0);
    lag("0.5*x + 0.0004*u", &levels, "", "u/2").exits(1);
}

#[test]
fn a_chain_of_thousands_of_minima() {
    let links = (0..1200).map(|at| format!("d{} = 'min(d{at}, {})'\n", at + 1, at + 2));
    let chain = "d0 = 'x'\n".to_owned() + &links.collect::<String>();
    lag("0.5*d1200 + u", "[0, 0.4]", &chain, "u").exits(0);
}

#[test]
fn terms_that_cancel_in_a_long_sum_must_still_be_defined() {
    lag(&format!("0.5*x + u{}", " + x - x".repeat(50_000)), "[0, 0.4]", "", "u").exits(0);
    lag(&format!("0.5*x + u{}", " + 1/x - 1/x".repeat(50)), "[0, 0.4]", "", "u").exits(2);
}

#[test]
fn a_ring_of_hundreds_of_rooms() {
    let each = |of: fn(usize) -> String| Vec::from_iter((1..=200).map(of));
    let initial = each(|at| format!("19 <= t{at} <= 21")).join(" and ");
    let problem = format!(
        "delta = 0.7\nmodel = {{ plugin = 'rooms', n = 200 }}\nsets = {{ initial = '{initial}', secret = 't1 >= 20.5' }}"
    );
    let same =
        |names: Vec<String>| names.into_iter().map(|name| (name.clone(), name)).collect::<Value>();
    let mut start = same(each(|at| format!("t{at}")));
    start["t1"] = "20.4".into();
    let mut input = same(each(|at| format!("u{at}")).into_iter().step_by(2).collect());
    let barrier = format!("max({}) - 0.6", each(|at| format!("abs(t{at} - t{at}_hat)")).join(", "));
    check(&problem, &certificate(&barrier, &start, &input)).exits(0);
    input["u77"] = "0".into();
    check(&problem, &certificate(&barrier, &start, &input)).exits(1);
}

#[test]
fn a_nonlinear_witness_of_thousands_of_steps() {
    let problem = "delta = 0.45\nstate = { meter = [0, 1.5], load = [0, 1] }\ninput.mask = [0, 0.2]\n\
        dynamics = { meter = '0.9*meter - 0.001*meter^2 + 0.1*(load + mask)', load = 'load' }\n\
        output.y = 'meter'\nsets = { initial = 'meter == 0', secret = 'load >= 0.7', non_secret = 'load <= 0.5' }";
    let mut inputs = vec![json!({ "mask": 0.2 }); 2500];
    let witness = |inputs: &[Value]| json!({ "format": "opacert-witness/1", "start": { "meter": 0, "load": 1 }, "inputs": inputs });
    check(problem, &witness(&inputs)).exits(0);
    inputs[2499] = json!({ "mask": 0.3 });
    check(problem, &witness(&inputs)).exits(1);
}

#[test]
fn a_hundred_substeps_leave_a_proof_that_replays() {
    let problem = "delta = 0.2\nstate.x = [0, 1]\ninput.u = [0, 0.4]\noutput.y = 'x'\nsets.secret = 'x > 0.9'\n\
        model = { plugin = 'ode', dt = 0.5, method = 'rk4', substeps = 100, derivatives.x = 'u - sin(x) - 0.1*x^2' }";
    let copying = |input| {
        certificate("abs(x - x_hat) - 0.15", &json!({ "x": "0.88" }), &json!({ "u": input }))
    };
    check(problem, &copying("0.4 - u")).exits(1);
    let scratch = Scratch::with(&[("p.toml", problem), ("e.json", &copying("u").to_string())]);
    scratch.line("check p.toml e.json --out out").exits(0);
    scratch.line("check out/problem.toml e.json --proof out/proof").exits(0);
}

/// That a stage is defined has all earlier stages as parts, many times over.
#[test]
fn a_quotient_that_is_defined_through_many_stages() {
    for (rate, code) in
        [("u - 2*x/(2 + x)", 0), ("u - if(x > -1, 2*x/(2 + x), 0)", 0), ("u - 1/(x - 0.95)", 2)]
    {
        let problem = format!(
            "delta = 0.2\nstate.x = [0, 1]\ninput.u = [0, 0.4]\noutput.y = 'x'\nsets.secret = 'x > 0.9'\n\
             model = {{ plugin = 'ode', dt = 0.5, method = 'rk4', substeps = 12, derivatives.x = '{rate}' }}"
        );
        let evidence =
            certificate("abs(x - x_hat) - 0.15", &json!({ "x": "0.88" }), &json!({ "u": "u" }));
        check(&problem, &evidence).exits(code);
    }
}

/// An empty tank with no inflow stays exactly at the wall, behind every stage of the integrator.
#[test]
fn a_wall_that_runs_only_touch_is_kept_through_many_stages() {
    let certificate = r#"{ "format": "opacert-certificate/1", "barrier": "abs(x - x_hat) - 0.15",
        "decoy_start": { "x": "0.88" }, "decoy_input": { "u": "u" } }"#;
    for (rate, code) in [("u - sin(x)", 0), ("u - x - 0.1*x^2", 0), ("u - sin(x) - 1e-14", 1)] {
        let problem = format!(
            "delta = 0.2\nstate.x = [0, 1]\ninput.u = [0, 0.4]\noutput.y = 'x'\nsets.secret = 'x > 0.9'\n\
             model = {{ plugin = 'ode', dt = 0.5, method = 'rk4', substeps = 4, derivatives.x = '{rate}' }}"
        );
        let scratch = Scratch::with(&[("p.toml", &problem), ("c.json", certificate)]);
        scratch.opacert(&["check", "p.toml", "c.json"]).exits(code);
    }
}
