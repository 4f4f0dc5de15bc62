//! Follows secret runs of the reference with a certificate's decoys, until the change has settled.

use opacert_model::{Certificate, Instance, Problem};
use opacert_plant::{Plant, Step};

use super::measure::{anywhere, nonlinear_nodes, nonlinear_states, sampler};
use super::pairs::{Change, Pair, lenient};
use super::runs::{Runs, drawn};
use crate::Stop;

/// For runs of each of these lengths, about so many operations are spent. The longer ones are only
/// for a change that has not settled.
const LENGTHS: [usize; 5] = [30, 500, 10_000, 80_000, 640_000];
const ALWAYS: usize = 3;
const OPERATIONS: usize = 10_000_000;
const LEAST_RUNS: usize = 3;
/// No one run may take more operations.
const MOST_OPERATIONS: usize = 100_000_000;
/// A change has settled unless it grows by this factor after the first quarter of the longest runs.
const GROWTH: f64 = 1.5;
/// One that is slow to settle must stay below this share of the distance itself.
const SLOW_SHARE: f64 = 0.25;
const STARTS: usize = 200;
/// What starting a run costs, in steps.
const START_COST: usize = 10;

const DRIFTS: &str = "a decoy goes on drifting from where the model has it; give a `horizon`";

/// `unseen` stands in for the errors of a step that floats hide. The error says, as a clause, how a
/// decoy failed.
pub fn follow(
    problems: [&Problem; 2],
    certificate: &Certificate,
    unseen: &[f64],
    stop: Stop,
) -> Result<Change, &'static str> {
    let pair = until_settled(problems, certificate, unseen, None, stop)?;
    let unseen_offsets =
        if certificate.is_by_barrier() { pair.unseen_offsets() } else { Vec::new() };
    Ok(Change { unseen_offsets, ..pair.change })
}

/// The `plain` change, raised to what the stand-ins lead to. A larger change excuses more in the
/// pairs' own tests, so this cannot take the plain one's place.
pub fn with_unseen(
    problems: [&Problem; 2],
    certificate: &Certificate,
    unseen: &[f64],
    mut plain: Change,
    stop: Stop,
) -> Result<Change, &'static str> {
    let nudged = until_settled(problems, certificate, unseen, Some(&plain.unseen_offsets), stop)?;
    plain.cover(nudged.change);
    Ok(plain)
}

fn until_settled<'a>(
    [model, reference]: [&'a Problem; 2],
    certificate: &Certificate,
    unseen: &[f64],
    nudged_offsets: Option<&[f64]>,
    stop: Stop,
) -> Result<Pair<'a>, &'static str> {
    let starts = drawn(sampler(reference, Instance::is_secret_start), STARTS);
    if starts.is_empty() {
        return Err("no secret run was found to follow");
    }
    let (mut strict, size) = (Runs::of(reference), model.states.len() + model.inputs.len());
    let points = starts.iter().flat_map(|start| strict.from(start, 8));
    let points: Vec<_> = points.filter(|point| point.len() == size).collect();
    let [mut coarse, mut fine] = [model, reference].map(Instance::new);
    let (walls, mut step) = (Step::of(&mut coarse).stays, Step::of(&mut fine));
    let (anywhere, size) = (anywhere(reference, &fine.variables), fine.graph.size());
    // The reference too may end a run at a wall that it really stays on.
    step.stays =
        lenient(&coarse.graph, &mut fine.graph, [walls, step.stays], [&points, &anywhere])?;
    let mut runs = Runs::with(Plant::with_step(reference, &fine.graph, &step));

    let mut pair = Pair::new([model, reference], certificate, [&points, &anywhere], unseen)?;
    if let Some(offsets) = nudged_offsets {
        pair.nudge(offsets);
    }
    // The error of a nonlinear term changes with its states, so those must come to rest too.
    let is_harder = nonlinear_nodes(reference) > nonlinear_nodes(model);
    let watched = if is_harder { nonlinear_states(reference) } else { Vec::new() };
    for (round, length) in LENGTHS.into_iter().enumerate() {
        if round >= ALWAYS && length * size > MOST_OPERATIONS {
            break;
        }
        let mut steps_left = (OPERATIONS / size).max(LEAST_RUNS * length);
        // How far each of those has moved from its start, in the first quarter and in all.
        let mut moved = vec![[0.0_f64; 2]; watched.len()];
        for start in starts.iter().cycle().take(STARTS * STARTS) {
            if stop.is_due() {
                return Err("time ran out");
            }
            let run = runs.from(start, length);
            pair.follow(&run)?;
            for (&state, moved) in watched.iter().zip(&mut moved) {
                for (most, steps) in moved.iter_mut().zip([length / 4, usize::MAX]) {
                    let moves =
                        run.iter().take(steps).map(|point| (point[state] - start[state]).abs());
                    *most = moves.fold(*most, f64::max);
                }
            }
            if round >= ALWAYS && pair.change.later > SLOW_SHARE * pair.change.farthest {
                return Err(DRIFTS);
            }
            let Some(left) = steps_left.checked_sub(run.len() + START_COST) else { break };
            steps_left = left;
        }
        // An integrator's own damping can hide a drift that is too slow for any run to show.
        let early = pair.by_step.iter().take(length / 4).fold(0.0_f64, |most, it| most.max(*it));
        let has_settled = pair.change.later <= GROWTH * early
            && moved.iter().all(|[early, all]| *all <= GROWTH * early);
        if round + 1 >= ALWAYS && (has_settled || model.horizon.is_some()) {
            return Ok(pair);
        }
    }
    Err(DRIFTS)
}
