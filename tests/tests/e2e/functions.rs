//! Problems with inverse and stepped functions and tables, and formulas in awkward spellings.

use opacert_tests::{Run, Scratch, run_inputs};

const TIMEOUT: [&str; 2] = ["--timeout", "300"];

fn watched(output: &str, range: &str, step: &str, secret: &str) -> Scratch {
    let problem = format!(
        "delta = 1\nstate.x = {range}\ndynamics.x = '{step}'\noutput.y = '{output}'\nsets.secret = '{secret}'"
    );
    Scratch::with(&[("problem.toml", &problem)])
}

fn verify(scratch: &Scratch, delta: &str, more: &[&str]) -> Run {
    scratch.opacert(&[&["verify", "problem.toml", "--delta", delta], &TIMEOUT[..], more].concat())
}

#[test]
fn each_small_input_has_its_answer() {
    let runs = run_inputs("functions");
    let (_, pole) = runs.iter().find(|(name, _)| name == "pole-in-if").unwrap();
    pole.logs("x in [1.570796");
}

#[test]
fn both_verdicts_are_found_however_the_output_is_spelt() {
    for (output, range, step, secret, leaks, opaque) in [
        ("exp(40*x)/(1 + exp(40*x))", "[-10, 10]", "0.5*x", "x > 0", "0.4", "0.6"),
        ("if(x == 0, 1, sin(x)/x)", "[-1, 1]", "0.5*x", "x > 0.5 or x < -0.5", "0.1", "0.15"),
        ("if(x != 0, (exp(x) - 1)/x, 1)", "[-1, 1]", "0.5*x", "x > 0.5", "0.4", "0.6"),
        ("sqrt(x^2 - 2*x + 1)", "[0.5, 2]", "0.5 + 0.5*x", "x > 1.5", "0.4", "0.6"),
        ("0.01*floor(x/0.01)", "[-10, 10]", "0.5*x", "x > 9.5", "0.49", "0.52"),
        ("mod(x, 3)", "[0, 4]", "x", "x > 1.5", "1.4", "1.6"),
    ] {
        let scratch = watched(output, range, step, secret);
        verify(&scratch, leaks, &[]).exits(1);
        verify(&scratch, opaque, &[]).exits(0);
    }
}

#[test]
fn a_table_of_200_points_is_decided_on_both_sides() {
    let list = |value: fn(f64) -> f64| {
        let entries = (0..200).map(|index| format!("{:.4}", value(f64::from(index) / 199.0)));
        format!("[{}]", entries.collect::<Vec<_>>().join(" "))
    };
    let table =
        format!("interp1({}, {}, x)", list(|x| x), list(|x| x * x + 0.002 * (997.0 * x).sin()));
    let scratch = watched(&table, "[0, 1]", "0.9*x", "x > 0.9");
    verify(&scratch, "0.17", &[]).exits(1);
    verify(&scratch, "0.22", &[]).exits(0);
}

#[test]
fn a_run_beyond_the_table_is_refused_for_matlab_and_flat_for_numpy() {
    let beyond = |table| watched(table, "[0, 2]", "x", "x > 1.5");
    verify(&beyond("interp1([0, 1], [0, 5], x)"), "0", &[]).is_refused("`y` is undefined");
    verify(&beyond("interp(x, [0, 1], [0, 5])"), "0", &[]).exits(0);
}

#[test]
fn a_stored_proof_about_floors_replays() {
    let scratch = watched("mod(x, 2)", "[0, 6]", "x", "x < 2");
    verify(&scratch, "0", &["--out", "out"]).exits(0);
    let replay = ["check", "out/problem.toml", "out/certificate.json", "--proof", "out/proof"];
    scratch.opacert(&replay).exits(0);
}

/// π itself is beyond the decimal, so with it every angle is at most `pi`, and all read the same.
#[test]
fn an_angle_that_is_pi_itself_gets_no_verdict_from_the_decimal() {
    let scratch = watched("if(atan2(0, x) <= pi, 0, 1)", "{ values = [-1, 1] }", "x", "x < 0");
    let run = scratch.opacert(&["verify", "problem.toml", "--delta", "0.5", "--timeout", "3"]);
    assert!(matches!(run.code, Some(0 | 3)), "{run}");
}

#[test]
fn an_inequality_inside_a_root_is_not_taken_for_a_divisor() {
    let scratch = watched("sqrt(if(x != 0.3, x*x - x + 0.3, 1))", "[0, 1]", "x", "x > 0.9");
    verify(&scratch, "1", &[]).exits(0);
}
