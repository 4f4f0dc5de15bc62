//! Help, completions and `init`.

use opacert_tests::{Scratch, opacert};

#[test]
fn help_gives_the_exit_codes() {
    opacert(&["--help"]).exits(0).prints("3 unknown");
    opacert(&["verfy"]).is_refused("unrecognized subcommand");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        opacert(&["completions", shell]).exits(0).prints("init");
    }
}

#[test]
fn init_overwrites_nothing() {
    let scratch = Scratch::with(&[("problem.toml", "mine")]);
    scratch.opacert(&["init"]).is_refused("problem.toml exists already");
    assert_eq!(scratch.read("problem.toml"), "mine");
    scratch.opacert(&["init", "plants/"]).exits(0).prints("opacert verify plants/problem.toml");
    assert_eq!(scratch.list("plants"), ["problem.toml"]);
}

#[test]
fn the_starter_problem_is_opaque_and_gives_no_warning() {
    let scratch = Scratch::default();
    scratch.opacert(&["init"]).exits(0);
    let run = scratch.opacert(&["verify", "problem.toml"]);
    assert!(!run.exits(0).stderr.contains("warning"), "{run}");
}

#[test]
fn a_later_flag_wins_and_swapped_files_are_noticed() {
    let scratch = crate::tank();
    scratch
        .opacert(&["check", "tank.toml", "tank.json", "--delta", "0.5", "--delta", "2"])
        .exits(0);
    scratch
        .opacert(&["check", "tank.json", "tank.toml"])
        .is_refused("the problem, in TOML, comes first");
}
