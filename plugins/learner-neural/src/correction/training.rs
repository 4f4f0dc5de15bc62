//! Trains a decoy's networks by gradients through the moments at which runs come closest to a hazard.

use burn::tensor::activation::relu;
use opacert_synthesis::{Decoy, Subproblem};

use super::{Optimisers, TrackedStage, columns};
use crate::numbers::greatest;
use crate::pair::{PairSystem, Path, Space};
use crate::tensors::{Matrix, matrix};
use crate::tuning::SINGLE_TOLERANCE;

/// The margins that training asks of the outputs, as a share of δ, and of the other hazards.
const OUTPUT_ROOM: f64 = 0.15;
const WALL_ROOM: f64 = 0.04;
/// Saturating a clamp is often right, so going past it costs little.
const EXCESS_WEIGHT: f64 = 1e-3;
/// The gradient is followed back through so many steps. It passes earlier ones unchanged.
const WINDOW: usize = 6;
const STEPS_PER_ROUND: usize = 12;
const RUNS_PER_STEP: usize = 6;
const MOST_ROUNDS: usize = 30;
/// Training ends after so many rounds without a better decoy.
const PATIENCE: usize = 6;
/// What a step on burn counts as, for each node of the pair's step.
const WORK_PER_NODE: usize = 1500;

/// A run's pairs up to the moment at which a hazard came closest.
struct Approach {
    hazard: usize,
    room: f64,
    /// The first pair, and then the last ones. `None` stands for a moment before the start.
    first: Vec<f64>,
    last: Vec<Option<Vec<f64>>>,
}

/// The best decoy that training finds, if that follows all the runs, and its margin.
pub fn train(
    subproblem: &mut Subproblem,
    mut system: PairSystem,
    rate: f64,
) -> Option<(Decoy, f64)> {
    let (meter, mut optimisers) = (subproblem.meter, Optimisers::new());
    let mut runs: Vec<_> = subproblem.whole_runs().cloned().collect();
    let (mut best, mut best_round) = ((system.clone(), f64::INFINITY), 0);
    for round in 0..MOST_ROUNDS {
        if round > best_round + PATIENCE || meter.is_up() {
            break;
        }
        if round % 3 == 0 {
            system.shake(&mut runs, &mut subproblem.runner);
            best.1 = best.0.loss(&runs);
        }
        meter.progress.replace((best.1.max(0.0), "training the decoy".into()));
        let mut dangers: Vec<f64> = runs.iter().map(|run| system.follow(run).danger).collect();
        for _ in 0..STEPS_PER_ROUND {
            let mut approaches = Vec::new();
            for contest in 0..RUNS_PER_STEP {
                let rivals: Vec<usize> =
                    (0..1 << contest).map(|_| subproblem.runner.rng.usize(..runs.len())).collect();
                let run = rivals[greatest(rivals.iter().map(|run| dangers[*run]))?.0];
                let path = system.follow(&runs[run]);
                dangers[run] = path.danger;
                approaches.extend(close_approaches(&path, system.output_hazards));
            }
            let (space, hazards) =
                (system.space.clone(), [system.start.hazards(), system.step.hazards()]);
            if !approaches.is_empty() {
                optimisers.step(&mut system, rate / (1.0 + round as f64 / 8.0), |start, step| {
                    losses(&space, [start, step], hazards, &approaches)
                });
            }
            meter.spend(WORK_PER_NODE * system.step.size);
        }
        system.rounded();
        let loss = system.loss(&runs);
        if loss < best.1 {
            (best, best_round) = ((system.clone(), loss), round);
        }
    }
    // The loss is a share of δ, and a margin one of the outputs' scale.
    let share = subproblem.plant.states().map(|it| system.leeway[it] / subproblem.plant.width(it));
    (best.1 <= 0.0).then(|| (best.0.rounded(), -best.1 * share.fold(1.0, f64::min) / 2.0))
}

/// The run's closest approach to each hazard that lacks room.
fn close_approaches(path: &Path, output_hazards: usize) -> impl Iterator<Item = Approach> {
    path.peaks.iter().enumerate().filter_map(move |(hazard, &(danger, moment))| {
        let room = if hazard < output_hazards { OUTPUT_ROOM } else { WALL_ROOM };
        let before = |back| Some(path.points[moment.checked_sub(back)?].clone());
        let last = (0..=WINDOW).rev().map(before);
        (danger > -room).then(|| Approach {
            hazard,
            room,
            first: path.points[0].clone(),
            last: last.collect(),
        })
    })
}

/// Truncated backpropagation through time, with a row for each approach. The values are those of
/// the simulation, and `moved` holds zeros whose gradients are those of the decoy's offsets.
fn losses(
    space: &Space,
    [start, step]: [&TrackedStage; 2],
    hazards: [usize; 2],
    approaches: &[Approach],
) -> Vec<Matrix> {
    let column = |value: &dyn Fn(&Approach) -> f64| matrix(1, approaches.iter().map(value));
    let firsts: Vec<&[f64]> = approaches.iter().map(|each| &each.first[..]).collect();
    let begun = start.run(columns(space, &firsts, &[]), 0..hazards[0]);
    let variation = |state: Matrix| state.clone() - state.detach();
    let mut moved: Vec<Matrix> = begun.offsets.into_iter().map(variation).collect();
    let pairs = |moment: usize, moved: &[Matrix]| {
        let points =
            approaches.iter().map(|each| each.last[moment].as_deref().unwrap_or(&each.first));
        let mut pairs = columns(space, &points.collect::<Vec<_>>(), &[]);
        for (state, moved) in pairs[space.offsets.start..].iter_mut().zip(moved) {
            *state = state.clone() + moved.clone();
        }
        pairs
    };
    for moment in 0..WINDOW {
        let has_begun = column(&|each| f64::from(each.last[moment].is_some())).greater_elem(0.0);
        let next = step.offsets(pairs(moment, &moved)).into_iter().map(variation);
        moved = moved
            .into_iter()
            .zip(next)
            .map(|(old, new)| old.mask_where(has_begun.clone(), new))
            .collect();
    }
    let end = step.run(pairs(WINDOW, &moved), 0..hazards[1]);
    let hazard = column(&|each| each.hazard as f64).int();
    let danger = Matrix::cat(end.dangers, 1).gather(1, hazard);
    let mut losses = vec![penalty(danger, column(&|each| each.room))];
    losses.extend(end.clamped.map(|it| it * EXCESS_WEIGHT));
    losses.extend(begun.clamped.map(|it| it * (10.0 * EXCESS_WEIGHT)));
    losses.extend(begun.dangers.into_iter().map(|danger| relu(danger - SINGLE_TOLERANCE)));
    losses
}

/// Slight within the room r that is asked for, r/15 (1 + d/r)³, and d + d²/2 more past it.
fn penalty(danger: Matrix, room: Matrix) -> Matrix {
    let past = relu(danger.clone() - SINGLE_TOLERANCE);
    let within = relu((danger - past.clone()) / room.clone() + 1.0);
    within.powi_scalar(3) * room / 15.0 + past.clone() + past.square() / 2.0
}
