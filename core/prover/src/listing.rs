//! A query about a finite system needs no derivation: the kernel goes through the states itself.

use opacert_kernel::Derivation;
use opacert_model::{FiniteSystem, Query, Unlisted};

use crate::{Budget, Outcome, Reason};

/// The work that counts as one branch, and the work before the budget is first looked at.
const BRANCH: usize = 50_000;
const FIRST_TRY: usize = 200 * BRANCH;

/// Each try keeps the steps that it has evaluated, and has twice the work of the last. All of them
/// together have no more than the kernel will.
pub fn decide(query: &Query, budget: &Budget) -> Outcome {
    let allowed = budget.nodes.map_or(usize::MAX, |nodes| (nodes as usize).saturating_mul(BRANCH));
    let (mut left, mut work) = (allowed.min(FiniteSystem::MOST_WORK), FIRST_TRY);
    loop {
        work = work.min(left);
        left -= work;
        return match query.refute_listed(work) {
            Ok(None) => Outcome::Proved(Derivation::default()),
            Ok(Some(found)) => Outcome::Refuted(found),
            Err(Unlisted::TooMuchWork) if budget.is_due() => Outcome::Undecided(Reason::Deadline),
            Err(Unlisted::TooMuchWork) if left > 0 => {
                work *= 2;
                continue;
            }
            Err(Unlisted::TooMuchWork) if allowed < FiniteSystem::MOST_WORK => {
                Outcome::Undecided(Reason::Nodes)
            }
            Err(why) => Outcome::Undecided(Reason::Recurrence(why.to_string())),
        };
    }
}
