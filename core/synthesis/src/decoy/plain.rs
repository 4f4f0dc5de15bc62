//! The plainest decoys, for a caller who will improve on them.

use std::mem::replace;

use super::aim::ITSELF;
use super::steer::{Priority, Steering, steer};
use super::{Cost, Decoy};
use crate::subproblem::Subproblem;

/// They start at the nearest allowed state, and copy the input or steer the outputs, with no regard
/// for limits. They need not follow the runs.
pub fn plain_decoys(subproblem: &mut Subproblem) -> Vec<Decoy> {
    let starts = subproblem.whole_runs().map(|run| run.prefix(0)).collect();
    let runs = replace(&mut subproblem.runs, starts);
    let member = ITSELF.by_law("", Cost::Low, |_, _, reference| Some(reference.input.clone()));
    let tuned = member.tuned(subproblem, &mut None);
    subproblem.runs = runs;
    let Some((decoy, _)) = tuned else { return Vec::new() };
    let copied = subproblem.plant.input.clone();
    let steering = Steering { priority: Priority::Outputs, keep: None, saturates: true };
    let steered = steer(subproblem, &decoy.anchor, steering, &copied);
    [copied].into_iter().chain(steered).map(|input| Decoy { input, ..decoy.clone() }).collect()
}
