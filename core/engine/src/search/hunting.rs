//! The search for a leak, a slice at a time.

use opacert_files::write_witness;
use opacert_leak::WitnessSearch;

use super::turn::{Turn, TurnContext};
use crate::{Assurance, Error, effort};

pub fn take_turn(
    hunt: &mut Option<Box<WitnessSearch>>,
    context: &TurnContext,
) -> Result<Turn, Error> {
    let (problem, seed) = (context.question.problem(), context.engine.settings.seed);
    let hunt = hunt.get_or_insert_with(|| WitnessSearch::new(problem, seed).into());
    let before = hunt.effort();
    let leak = hunt.advance(&context.stop.budget(None, 1));
    let progress = hunt.progress();
    let note = format!("{} secret runs, up to step {}", progress.runs, progress.steps);
    let turn = Turn { cost: hunt.effort() - before, note, ..Turn::default() };
    let Some(leak) = leak else { return Ok(turn) };

    let mut candidate = context.admit(&write_witness(problem, &leak.witness), None)?;
    if context.engine.settings.assurance == Assurance::Exact {
        candidate.examination.adopt_all(leak.derivations);
    }
    let cost = turn.cost + context.examine(&mut candidate, 0, effort::FIRST_LOOK)?;
    Ok(Turn { cost, candidate: Some(candidate), ..turn })
}
