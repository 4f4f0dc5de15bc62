//! Faults that solvers have really shipped change no verdict, under either assurance.

use opacert_tests::{Run, Scratch, eventually, folder_with, test_library, workers_for};

/// x + y reaches 1.5 where the barrier is at most zero, which only a solver or the prover can tell.
const PROBLEM: &str = "state = { x = [-2, 2], y = [-2, 2] }\ndelta = 1\n\
    dynamics = { x = 'x', y = 'y' }\noutput.sum = 'x + y'\nsets.secret = 'x < -1.9'";
const CERTIFICATE: &str = r#"{ "format": "opacert-certificate/1",
    "barrier": "max(abs(x - x_hat) + 2*abs(y - y_hat) - 2, abs(x - x_hat) - 1)",
    "decoy_start": { "x": "-1.8", "y": "y" }, "decoy_input": {} }"#;

const LIARS: [&str; 3] = ["solver-false-infeasible", "solver-false-bound", "solver-shaves"];
const BROKEN: [&str; 4] = ["solver-aborts", "solver-exits", "solver-nan", "solver-false-point"];

/// Also sees to it that no worker is left behind.
fn check(delta: &str, solvers: &str, assurance: &str, more: &[&str]) -> Run {
    let scratch = Scratch::with(&[("p.toml", PROBLEM), ("c.json", CERTIFICATE)]);
    let plugins = folder_with(&[test_library("misbehaving")]);
    let files = ["check", "p.toml", "c.json", "--plugin-dir", plugins.path().to_str().unwrap()];
    let options = ["--delta", delta, "--solver", solvers, "--assurance", assurance];
    let run = scratch.opacert(&[&files[..], &options, more].concat());
    eventually("the workers ended", || workers_for(plugins.path()) == 0);
    run
}

#[test]
fn a_liar_hides_no_violation() {
    for liar in LIARS {
        for assurance in ["exact", "solvers"] {
            // Too small a violation to show through a bound that is shaved by a thousandth.
            let run = check("1.499", &format!("{liar},highs"), assurance, &[]);
            run.exits(1).prints("outputs-close").logs(&format!("solver `{liar}`"));
        }
    }
}

#[test]
fn a_liar_is_named_beside_an_exact_proof() {
    for liar in LIARS.into_iter().chain(["solver-false-alarm"]) {
        let run = check("1.5", &format!("{liar},highs"), "exact", &[]);
        run.exits(0).prints("contradicts").logs(&format!("solver `{liar}`"));
    }
}

#[test]
fn a_disagreement_never_ends_as_a_proof() {
    check("1.6", "highs,scip", "solvers", &[]).exits(0).prints("agreed");
    check("1.6", "highs,scip,solver-false-infeasible", "solvers", &[])
        .exits(3)
        .logs("solver-false-infeasible");
}

#[test]
fn a_broken_solver_costs_only_its_own_answer() {
    for broken in BROKEN {
        check("1.6", &format!("{broken},highs"), "exact", &[])
            .exits(0)
            .prints("failed")
            .logs(broken);
        check("1.6", &format!("{broken},highs"), "solvers", &[]).exits(3).logs(broken);
    }
    check("1.6", "solver-aborts,highs,cbc", "solvers", &[]).exits(0);
}

#[test]
fn a_solver_that_never_returns_is_left_behind() {
    check("1.6", "solver-hangs,highs", "solvers", &["--timeout", "2"]).exits(3);
    check("1.6", "solver-hangs,highs", "exact", &[]).exits(0).prints("timed out");
}

/// Real solvers gave false bounds on these while a row kept a coefficient near their tolerance.
#[test]
fn a_steep_and_narrow_dent_misleads_no_solver() {
    let problem = "delta = 1\nstate = { x = [0, 1], z = [0, 1], w = [0, 4] }\n\
        dynamics = { x = 'x', z = 'z', w = 'w' }\noutput.y = 'w'\nsets.secret = 'x < 0.1'";
    for (slope, directions) in [
        (2.7e7, [(0.736, 0.644), (0.565, -0.87)]),
        (1.3e8, [(-0.201, -0.113), (0.245, 0.562)]),
        (4.7e6, [(0.111, -0.231), (-0.356, 0.574)]),
    ] {
        let [a, b] = directions.map(|(p, q)| {
            format!("abs(relu({slope}*({p}*(x - 0.4171675394563) + {q}*(z - 0.456273780841))) - 1)")
        });
        let certificate = format!(
            r#"{{ "format": "opacert-certificate/1", "decoy_start": {{ "x": "1", "z": "z", "w": "w" }},
            "barrier": "abs(w - w_hat) - 0.5 - 1.5*relu(2 - {a} - {b} - 0.9)" }}"#
        );
        let options = ["--assurance", "solvers", "--solver", "highs,scip,cbc"];
        let scratch = Scratch::with(&[("p.toml", problem), ("c.json", &certificate)]);
        let run = scratch.opacert(&[&["check", "p.toml", "c.json"][..], &options].concat());
        assert!(!run.exits(1).stdout.contains("contradicts"), "{run}");
    }
}
