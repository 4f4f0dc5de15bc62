//! The search on the known cases, on leaks that are hard to come by, and on opaque systems.

mod cases;
mod explanation;
mod hard;

use std::fs;
use std::path::Path;

use opacert_files::parse_problem;
use opacert_kernel::{Proof, replay};
use opacert_leak::WitnessSearch;
use opacert_model::{Evidence, Problem, Witness};
use opacert_prover::Budget;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn case(name: &str, delta: &str) -> Problem {
    let text = read(&format!("../../examples/cases/{name}/problem.toml"));
    parse_problem(&text).unwrap().with_delta(delta.parse().unwrap())
}

/// The witness found within so many seconds of counted work, once the kernel has accepted it.
fn find(problem: &Problem, seed: u64, effort: f64) -> Option<Witness> {
    let mut search = WitnessSearch::new(problem, seed);
    while search.effort() < effort {
        if let Some(leak) = search.advance(&Budget::unlimited()) {
            let evidence = Evidence::Witness(leak.witness.clone());
            replay(problem, &evidence, &Proof::new(problem, &evidence, leak.derivations)).unwrap();
            return Some(leak.witness);
        }
    }
    None
}
