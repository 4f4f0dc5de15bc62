//! The search for a leak, a slice at a time.

use opacert_files::write_witness;

use super::turn::{Bench, Turn};
use crate::{Assurance, Error, effort};

pub fn take_turn(hunt: &mut opacert_leak::Search, bench: &Bench) -> Result<Turn, Error> {
    let before = hunt.effort();
    let leak = hunt.advance(&bench.stop.budget(None, 1));
    let progress = hunt.progress();
    let note = format!("{} secret runs, up to step {}", progress.runs, progress.steps);
    let turn = Turn { cost: hunt.effort() - before, note, ..Turn::default() };
    let Some(leak) = leak else { return Ok(turn) };

    let mut candidate =
        bench.admit(&write_witness(bench.question.problem(), &leak.witness), None)?;
    if bench.engine.settings.assurance == Assurance::Exact {
        for (name, derivation) in leak.derivations {
            candidate.trial.adopt(name, derivation);
        }
    }
    let cost = turn.cost + bench.examine(&mut candidate, 0, effort::FIRST_LOOK)?;
    Ok(Turn { cost, candidate: Some(candidate), ..turn })
}
