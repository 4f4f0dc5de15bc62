//! Each problem in `problems/` leaks, for a reason that its first line gives.

use opacert_files::parse_problem;
use opacert_leak::WitnessSearch;
use opacert_model::Witness;
use opacert_prover::Budget;

use crate::{find, read};

fn witness(name: &str) -> Witness {
    let problem = parse_problem(&read(&format!("tests/leak/problems/{name}.toml"))).unwrap();
    find(&problem, 0, 10.0).unwrap_or_else(|| panic!("no leak was found in {name}"))
}

#[test]
fn a_slow_leak_takes_over_a_hundred_steps() {
    // 0.5·(1 − 0.99^n) first exceeds 0.35 at n = 120.
    assert_eq!(witness("slow").inputs.len(), 120);
}

#[test]
fn a_resonance_is_pumped() {
    let inputs = witness("resonance").inputs;
    assert!(inputs.iter().any(|u| u[0].is_positive()) && inputs.iter().any(|u| u[0].is_negative()));
}

#[test]
fn a_combination_is_opened() {
    let keys: Vec<_> = witness("lock").inputs.iter().map(|key| key[0].to_string()).collect();
    assert_eq!(keys[..8].concat(), "31420213");
}

#[test]
fn thin_sets_are_met_exactly() {
    let start = witness("thin").start;
    assert_eq!(
        &start[0] * opacert_model::Rational::from(3) + &start[1] * opacert_model::Rational::from(7),
        1.into()
    );
}

#[test]
fn hindsight_gives_an_earlier_step_away() {
    let witness = witness("hindsight");
    assert!(witness.secret_step.unwrap() < witness.inputs.len());
}

#[test]
fn the_other_kinds_of_leak_are_found() {
    for name in [
        "box",
        "loose",
        "disc",
        "unstable",
        "narrow-window",
        "current",
        "engine",
        "quantiser",
        "units",
        "unicycle",
    ] {
        witness(name);
    }
}

#[test]
fn the_lengths_of_the_hardest_runs_get_most_of_the_work() {
    let problem = parse_problem(&read("tests/leak/problems/epidemic.toml")).unwrap();
    let mut search = WitnessSearch::new(&problem.with_delta(1000.into()), 0);
    while search.effort() < 1.0 {
        search.explore(&Budget::unlimited());
    }
    // The threshold is about 659.
    assert!(search.progress().hardest.unwrap() > 620.0, "{:?}", search.progress());
}

#[test]
fn the_estimate_of_a_leak_is_known_before_its_proof_begins() {
    let problem = parse_problem(&read("tests/leak/problems/box.toml")).unwrap();
    let (mut search, mut before) = (WitnessSearch::new(&problem, 0), None);
    while search.advance(&Budget::unlimited()).is_none() {
        before = search.progress().hardest;
    }
    assert!(before.unwrap() >= problem.delta.to_f64());
}
