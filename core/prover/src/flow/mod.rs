//! Derivations about flows. Sets are moved by the kernel's own rules; floats only choose where to cut.

mod asides;
mod atlas;
mod breach;
mod carrier;
mod constraints;
mod decoys;
mod enclose;
mod forks;
mod numbers;
mod partition;
mod rounds;
mod route;
mod settle;
mod starts;
mod tails;
mod tree;

use opacert_kernel::Derivation;
use opacert_model::{Flow, Query};

use self::carrier::{Carrier, Decide};
use self::rounds::search;
use crate::threads::in_pool;
use crate::{Budget, Outcome, Reason};

/// The operations in floats that are spent on looking for a run that fails.
const SIMULATED: usize = 2_000_000;

/// `decide` settles the ordinary queries that serve as lemmas.
pub(crate) fn derive(query: &Query, flow: &Flow, budget: &Budget, decide: Decide) -> Outcome {
    let carrier = Carrier::new(flow, budget, decide);
    let steps = SIMULATED / carrier.stepper.length().max(100);
    if flow.schedule.is_empty()
        && let Some(found) = breach::find(query, flow, 0, steps)
    {
        return Outcome::Refuted(found);
    }
    let Some((ranges, within)) = starts::ranges(&carrier) else {
        return Outcome::Undecided(Reason::Recurrence(
            "no bounds were found for the starts".into(),
        ));
    };
    let start = carrier.stepper.start(&ranges);
    let found = in_pool(budget.threads, || match flow.schedule.is_empty() {
        true => search(&carrier, &start).map(|(route, cells)| route::written(&route, &cells)),
        false => decoys::moves(&carrier, &start),
    });
    let Some(moves) = found.flatten() else {
        return Outcome::Undecided(match () {
            () if budget.stop.is_cancelled() => Reason::Cancelled,
            () if budget.is_due() => Reason::Deadline,
            () => Reason::Nodes,
        });
    };
    let ranges: Vec<String> = ranges.into_iter().map(route::written_range).collect();
    Outcome::Proved(Derivation(format!(
        "within {}\n{}lemma within\n{}{}",
        ranges.join(" "),
        moves,
        within.0,
        carrier.written_lemmas(),
    )))
}
