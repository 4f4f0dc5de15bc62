//! The paper's losses: the barrier's on the fused loop, and the decoy's on burn.

use burn::tensor::activation::relu;

use super::Barrier;
use super::data::{Kind, SLOWEST, Sample};
use crate::correction::{Optimisers, columns};
use crate::network::{Batch, TrackedNet, Trainer};
use crate::numbers::greatest;
use crate::pair::PairSystem;
use crate::settings::{Decrease, Settings};
use crate::tensors::{Matrix, matrix};
use crate::tuning::SINGLE_TOLERANCE;

/// A move is not trained on if the barrier at its pair is above so many times the unsafe margin.
const EDGE: f64 = 6.0;
/// Short of that, the barrier may rise by this share of its value. Were it more, training would
/// silence a bad move by nudging its pair just outside, and leave its neighbours as they were.
const OUTER_SLACK: f64 = 0.1;

/// One sample's part in the loss, which is `weight` times `excess` where that is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub excess: f64,
    weight: f64,
    /// The slopes of the loss over the barrier at the pair and at the next.
    pub now: f64,
    pub next: f64,
    /// The output of the barrier's network that the loss falls on.
    pub output: usize,
}

impl Term {
    /// The network's outputs at the sample's pair are in `row`, and those at the next pair follow.
    fn new(sample: &Sample, outputs: &Batch, row: usize, settings: &Settings) -> Self {
        let ([inside, outside, step, ..], [c1, c2, c3, _]) = (settings.weights, settings.margins);
        let (largest, barrier) = greatest(outputs.row(row)).unwrap_or_default();
        let (output, excess, weight, slopes) = match sample.kind {
            Kind::Start | Kind::Reached => (largest, barrier + c1, inside, (1.0, 0.0)),
            Kind::Move if !sample.fails => {
                let (pace, at_edge) =
                    (sample.pace.max(SLOWEST), settings.decrease == Decrease::Edge);
                // Each output must stay below zero by itself.
                let rises = outputs.row(row).zip(outputs.row(row + 1)).map(|(now, next)| {
                    let slack = if at_edge { (-now).max(OUTER_SLACK * now) } else { 0.0 };
                    (next - now + c3 * sample.pace) / pace - slack
                });
                let (output, rise) = greatest(rises).unwrap_or_default();
                let excess = if at_edge { rise.min(EDGE * c2 - barrier) } else { rise };
                (output, excess, step, (-pace.recip(), pace.recip()))
            }
            Kind::Unsafe | Kind::Move => (largest, c2 - barrier, outside, (-1.0, 0.0)),
        };
        Self { excess, weight, now: weight * slopes.0, next: weight * slopes.1, output }
    }

    pub fn loss(&self) -> f64 {
        self.weight * self.excess.max(0.0)
    }
}

/// The barrier's arguments for some samples: each pair, and after a move's the next.
pub fn arguments(samples: &[Sample], barrier: &Barrier) -> Batch {
    let mut batch = Batch::new(barrier.net.inputs());
    for sample in samples {
        batch.push(sample.now.iter().copied());
        if sample.kind == Kind::Move {
            batch.push(sample.next.iter().copied());
        }
    }
    batch
}

pub fn terms(
    samples: &[Sample],
    arguments: &Batch,
    barrier: &Barrier,
    settings: &Settings,
) -> Vec<Term> {
    let outputs = settings.backend.outputs(&barrier.net, arguments);
    let mut row = 0;
    let term = |sample: &Sample| {
        let term = Term::new(sample, &outputs, row, settings);
        row += if sample.kind == Kind::Move { 2 } else { 1 };
        term
    };
    samples.iter().map(term).collect()
}

/// Hands the barrier's trainer the slopes of the loss.
pub fn teach_barrier(samples: &[Sample], terms: &[Term], outputs: usize, trainer: &mut Trainer) {
    // Adam copes badly with gradients whose size leaps with the number of faults.
    let share = 1.0 / terms.iter().filter(|term| term.excess > 0.0).count() as f64;
    for (sample, term) in samples.iter().zip(terms).filter(|(_, term)| term.excess > 0.0) {
        let ends = [(&sample.now, term.now), (&sample.next, term.next)];
        for (arguments, slope) in ends.into_iter().filter(|end| end.1 != 0.0) {
            let seeds =
                (0..outputs).map(|output| if output == term.output { share * slope } else { 0.0 });
            trainer.add(arguments.iter().copied(), seeds);
        }
    }
}

/// A step for p and q on the terms that they can lower, and on the losses of the decoy alone: its
/// input and its start should lie in their sets, its first outputs within δ, and its steps in X.
pub fn train_decoy(
    (samples, terms): (&[Sample], &[Term]),
    barrier: &Barrier,
    (system, optimisers): (&mut PairSystem, &mut Optimisers),
    rate: f64,
    settings: &Settings,
) {
    let ([.., input_weight, start_weight], [.., c4]) = (settings.weights, settings.margins);
    let (outputs, walls) = (0..system.output_hazards, 0..system.start.hazards());
    let (space, moves) = (&system.space.clone(), system.pair_hazards..system.step.hazards());
    let [has_p, has_q] = [&system.start, &system.step].map(|stage| stage.corrector.is_some());
    let all = || samples.iter().zip(terms);
    let starts: Vec<_> = all().filter(|(sample, _)| sample.kind == Kind::Start).collect();
    let faults: Vec<_> =
        all().filter(|(sample, term)| sample.kind == Kind::Move && term.excess > 0.0).collect();
    let broken = |danger: Matrix| relu(danger - SINGLE_TOLERANCE);
    optimisers.step(system, rate, |start, step| {
        let barrier_at = |pairs: &[Matrix]| {
            TrackedNet::new(&barrier.net)
                .run(barrier.coordinates.frame.on_burn(step.graph, pairs))
                .max_dim(1)
        };
        let mut losses = Vec::new();
        if has_p && !starts.is_empty() {
            let points: Vec<_> = starts.iter().map(|(sample, _)| &sample.point[..]).collect();
            let begun = start.run(columns(space, &points, &[]), walls);
            let pairs = columns(space, &points, &begun.offsets);
            let weights = starts.iter().map(|(_, term)| term.now * f64::from(term.excess > 0.0));
            losses.push(barrier_at(&pairs) * matrix(1, weights));
            let gaps = step.run(pairs, outputs).dangers.into_iter().map(|danger| danger + c4);
            let shortfalls = gaps.chain(begun.dangers).map(broken).chain(begun.clamped);
            losses.push(Matrix::cat(shortfalls.collect(), 1) * start_weight);
        }
        if has_q && !faults.is_empty() {
            let (points, after): (Vec<_>, Vec<_>) =
                faults.iter().map(|(sample, _)| (&sample.point[..], &sample.after[..])).unzip();
            let moved = step.run(columns(space, &points, &[]), moves);
            let next = columns(space, &after, &moved.offsets);
            losses.push(barrier_at(&next) * matrix(1, faults.iter().map(|(_, term)| term.next)));
            let weights = matrix(1, faults.iter().map(|(_, term)| term.weight));
            losses.extend(moved.dangers.into_iter().map(|danger| broken(danger) * weights.clone()));
            losses.extend(moved.clamped.map(|it| it * input_weight));
        }
        losses
    });
}
