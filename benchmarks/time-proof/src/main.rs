//! `opacert check` finds a proof, replays it and cross-checks, all at once. This does one at a time.

use std::error::Error;
use std::{env, fs};

use opacert_kernel::{Proof, replay};
use opacert_prover::{Budget, Outcome, decide};

const USAGE: &str = "usage: time-proof PROBLEM EVIDENCE PROOF (find THREADS | replay)";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let [problem, evidence, proof, ref action @ ..] = arguments[..] else {
        return Err(USAGE.into());
    };
    let problem = opacert_files::parse_problem(&fs::read_to_string(problem)?)?;
    let evidence = opacert_files::read_evidence(&fs::read_to_string(evidence)?, &problem)?;
    match action {
        ["find", threads] => {
            let budget = Budget { threads: threads.parse()?, ..Budget::unlimited() };
            let mut derivations = Vec::new();
            for query in evidence.claim(&problem) {
                match decide(&query, &budget) {
                    Outcome::Proved(derivation) => derivations.push((query.name, derivation)),
                    other => return Err(format!("{}: {other:?}", query.name).into()),
                }
            }
            fs::write(proof, Proof::new(&problem, &evidence, derivations).to_string())?;
        }
        ["replay"] => {
            replay(&problem, &evidence, &fs::read_to_string(proof)?.parse()?)?;
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
