//! Problems that are well written and still have no meaning.

use opacert_tests::{Run, Scratch};

use crate::TANK;

fn verify(edits: &[(&str, &str)]) -> Run {
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old));
        text.replace(old, new)
    };
    let problem = edits.iter().fold(TANK.to_owned(), edit);
    Scratch::with(&[("tank.toml", &problem)]).opacert(&["verify", "tank.toml", "--json"])
}

const SECRET: &str = "secret = \"level < 1\"";
const OUTPUT: &str = "gauge = \"level\"";

#[test]
fn empty_and_meeting_sets_are_refused() {
    for (sets, reason) in [
        ("secret = \"level < 0\"", "no initial secret state in the state set"),
        (
            "secret = \"level < 1\"\nwindow = \"level >= 1\"",
            "no initial secret state in the window",
        ),
        ("secret = \"level <= 10\"", "no initial non-secret state"),
        ("secret = \"level < 1\"\ninput = \"inflow > 1\"", "the input set is empty"),
        ("secret = \"level <= 1\"\nnon_secret = \"level >= 1\"", "sets meet at level = 1"),
    ] {
        verify(&[(SECRET, sets)]).is_refused(reason).logs("tank.toml:");
    }
}

#[test]
fn an_undefined_formula_is_refused_with_its_line_and_a_point() {
    verify(&[(OUTPUT, "gauge = \"1/(level - 3.14159)\"")])
        .is_refused("the output `gauge` is undefined at level = 3.14159")
        .logs("gauge = \"1/(level - 3.14159)\"");
    verify(&[("+ inflow", "+ ln(inflow)")])
        .is_refused("the next value of `level` is undefined")
        .logs("inflow = 0");
}

#[test]
fn a_pole_at_no_rational_point_is_refused_with_a_box() {
    verify(&[(OUTPUT, "gauge = \"1/(level^2 - 2)\"")]).is_refused("at some level in [1.41421");
    verify(&[(OUTPUT, "gauge = \"tan(level/4)\"")]).is_refused("at some level in [6.28318");
}

/// The level stays above 2 if it starts there, and the drain is undefined from 1 down.
fn draining(inflow: &str, more: &str) -> Scratch {
    let problem = format!(
        "delta = 1.5\n{more}\nstate.level = [0, 10]\ninput.inflow = {inflow}\noutput.y = 'level'\n\
         dynamics.level = '0.5*level + inflow - 0.1*ln(level - 1)'\n\
         sets = {{ initial = '4 <= level <= 8', secret = 'level < 5' }}"
    );
    Scratch::with(&[("p.toml", &problem)])
}

#[test]
fn a_step_may_be_undefined_where_no_run_goes() {
    let scratch = draining("[1.5, 2]", "");
    for (delta, code, evidence) in [("1.5", 0, "certificate"), ("0.5", 1, "witness")] {
        let run = scratch.opacert(&["verify", "p.toml", "--delta", delta, "--out", evidence]);
        run.exits(code).prints("well-formed/flowpipe");
        let [problem, file, proof] = ["problem.toml", &format!("{evidence}.json"), "proof"]
            .map(|name| format!("{evidence}/{name}"));
        scratch.opacert(&["check", &problem, &file, "--proof", &proof]).exits(0);
    }
}

#[test]
fn a_run_that_gets_to_an_undefined_step_is_shown() {
    draining("[0, 2]", "")
        .opacert(&["verify", "p.toml"])
        .is_refused("the next value of `level` is undefined at level[")
        .logs("which the run with level[0] = ");
    // It takes two steps to get there, and a third to be undefined.
    draining("[0, 2]", "horizon = 2").opacert(&["verify", "p.toml"]).exits(0);
}

#[test]
fn a_guarded_term_is_defined() {
    verify(&[(OUTPUT, "gauge = \"if(level > 2, level + 0/(level^2 - 2), level)\"")]).exits(0);
}

#[test]
fn what_cannot_be_decided_gets_no_verdict() {
    let run = verify(&[(SECRET, "secret = \"level^2 == 2\"")]);
    let result = run.exits(3).json();
    assert_eq!(result["verdict"], "unknown");
    assert!(result["reason"].as_str().unwrap().contains("no initial secret state"), "{run}");
}

#[test]
fn a_secret_that_is_partly_never_initial_is_ordinary() {
    let run = verify(&[(SECRET, "secret = \"level < 1\"\ninitial = \"level >= 0.5\"")]);
    assert!(!run.exits(0).stderr.contains("warning"), "{run}");
}
