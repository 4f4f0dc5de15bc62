//! The prover and the kernel against z3, obligation by obligation.

use std::collections::BTreeMap;

use opacert_kernel::{Proof, replay, replay_query};
use opacert_prover::{Budget, Outcome, decide};
use serde::Deserialize;

use crate::{python, seeds};

const NODES: u64 = 50_000;

#[derive(Deserialize)]
struct Case {
    seed: u64,
    problem: String,
    evidence: String,
    /// Whether z3 found the δ at which the evidence turns, so that the case lies close to it.
    is_tight: bool,
    /// By obligation; `None` where z3 gave up.
    holds: BTreeMap<String, Option<bool>>,
}

/// Whether the kernel accepts the evidence, or how we differ from z3.
fn judge(case: &Case) -> Result<bool, String> {
    let problem = opacert_files::parse_problem(&case.problem).map_err(|why| why.to_string())?;
    let evidence =
        opacert_files::read_evidence(&case.evidence, &problem).map_err(|why| why.to_string())?;
    let (queries, mut derivations) = (evidence.claim(&problem), Vec::new());
    if let Some(name) = case.holds.keys().find(|name| queries.iter().all(|it| it.name != **name)) {
        return Err(format!("{name} is never asked"));
    }
    for query in &queries {
        // These formulas are defined everywhere, so z3 is not asked about that.
        let (name, expected) = (&query.name, case.holds.get(&query.name).unwrap_or(&Some(true)));
        match (decide(query, &Budget::of_nodes(NODES)), expected) {
            (Outcome::Proved(_), Some(false)) => {
                return Err(format!("{name} is proved, but false"));
            }
            (Outcome::Refuted(_), Some(true)) => {
                return Err(format!("{name} is refuted, but true"));
            }
            (Outcome::Undecided(why), _) => {
                return Err(format!("{name} is undecided ({why}); z3 says {expected:?}"));
            }
            (Outcome::Refuted(_), _) => {}
            (Outcome::Proved(derivation), _) => {
                replay_query(query, &derivation)
                    .map_err(|why| format!("{name} does not replay: {why}"))?;
                derivations.push((name.clone(), derivation));
            }
        }
    }
    if derivations.len() < queries.len() {
        return Ok(false);
    }
    let written = Proof::new(&problem, &evidence, derivations).to_string();
    let proof: Proof =
        written.parse().map_err(|why| format!("the proof does not read back: {why}"))?;
    replay(&problem, &evidence, &proof)
        .map(|_| true)
        .map_err(|why| format!("the proof is rejected: {why}"))
}

#[test]
fn every_obligation_is_decided_as_z3_decides_it() {
    let seeds = seeds(80);
    let count = seeds.end - seeds.start;
    let (mut valid, mut invalid, mut faults) = (0, 0, Vec::new());
    let mut given_up = Vec::new();
    for line in python("judge.py", &[seeds.start.to_string(), count.to_string()]).lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        assert!(!case.holds.is_empty(), "z3 is asked nothing about seed {}", case.seed);
        if !case.is_tight || case.holds.values().any(Option::is_none) {
            given_up.push(case.seed);
        }
        match judge(&case) {
            Ok(true) => valid += 1,
            Ok(false) => invalid += 1,
            Err(why) => {
                faults.push(format!("seed {}: {why}\n{}{}", case.seed, case.problem, case.evidence))
            }
        }
    }
    println!("{valid} valid, {invalid} invalid, {} faults", faults.len());
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert_eq!(valid + invalid, count);
    // Where z3 gives up, any answer of ours passes.
    assert!(given_up.len() as u64 <= count / 50, "z3 gave up on the seeds {given_up:?}");
    assert!(count < 50 || valid.min(invalid) >= count / 4, "the sample is one-sided");
}
