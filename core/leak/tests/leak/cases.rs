use std::sync::atomic::AtomicBool;

use opacert_files::read_evidence;
use opacert_leak::WitnessSearch;
use opacert_model::Evidence;
use opacert_prover::Budget;
use toml::Table;

use crate::{case, find, read};

/// The name, δ and evidence file of each expected run with this verdict.
fn expected(verdict: &str) -> Vec<(String, String, String)> {
    let all: Table = read("../../examples/cases/expected.toml").parse().unwrap();
    let mut runs = Vec::new();
    for (name, entry) in &all {
        for run in entry["runs"].as_array().unwrap() {
            if run["verdict"].as_str() == Some(verdict) {
                let evidence = run["evidence"].as_str().unwrap().to_owned();
                runs.push((name.clone(), run["delta"].to_string(), evidence));
            }
        }
    }
    runs
}

#[test]
fn every_known_leak_is_found_short_and_round() {
    for (name, delta, evidence) in expected("not-opaque") {
        let problem = case(&name, &delta);
        let text = read(&format!("../../examples/cases/{name}/{evidence}"));
        let Ok(Evidence::Witness(known)) = read_evidence(&text, &problem) else { panic!("{name}") };
        for seed in 0..3 {
            let witness =
                find(&problem, seed, 2.0).unwrap_or_else(|| panic!("{name}, seed {seed}"));
            assert!(witness.inputs.len() <= known.inputs.len() + 2, "{name}: {witness:?}");
            let mut numbers = witness.start.iter().chain(witness.inputs.iter().flatten());
            assert!(numbers.all(|number| number.to_string().len() <= 6), "{name}: {witness:?}");
        }
    }
}

#[test]
fn no_opaque_case_is_said_to_leak() {
    for (name, delta, _) in expected("opaque") {
        assert_eq!(find(&case(&name, &delta), 0, 0.1), None, "{name}");
    }
}

#[test]
fn the_seed_decides_the_witness() {
    let problem = case("speedometer", "0.01");
    assert_eq!(find(&problem, 5, 2.0).unwrap(), find(&problem, 5, 2.0).unwrap());
}

#[test]
fn a_cancelled_search_stops_and_can_go_on() {
    let mut search = WitnessSearch::new(&case("hidden-load", "0.45"), 0);
    let cancel = AtomicBool::new(true);
    assert!(search.advance(&opacert_prover::Stop::new(None, &cancel).budget(None, 1)).is_none());
    assert!(search.effort() < 1e-3);
    assert!((0..100).any(|_| search.advance(&Budget::unlimited()).is_some()));
}
