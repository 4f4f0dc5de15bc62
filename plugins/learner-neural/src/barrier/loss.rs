//! The losses, and their slopes over the networks' outputs.

use super::Barrier;
use super::data::{Kind, SLOWEST, Sample};
use crate::decoy::{Decoy, Seeds, Trainers};
use crate::network::{Batch, Trainer};
use crate::numbers::greatest;
use crate::settings::{Decrease, Settings};
use crate::tuning::HAZARD_TOLERANCE;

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

/// Hands the decoy's trainers the slopes of the same loss, and of those on the decoy alone: its
/// input and its start should lie in their sets, its first outputs within δ, and its steps in X.
pub fn teach_decoy(
    (sample, term): (&Sample, &Term),
    barrier: &mut Barrier,
    decoy: &mut Decoy,
    trainers: &mut Trainers,
    settings: &Settings,
) {
    let ([.., input_weight, start_weight], [.., c4]) = (settings.weights, settings.margins);
    let mut point = sample.point.clone();
    let mut next = vec![0.0; point.len()];
    let over = |stage: &crate::decoy::Stage, hazards: std::ops::Range<usize>, room: f64, weight| {
        let broken = hazards.filter(|hazard| stage.danger(*hazard) + room > HAZARD_TOLERANCE);
        broken.map(|hazard| (hazard, weight)).collect::<Vec<_>>()
    };
    match sample.kind {
        Kind::Start => {
            let dangers =
                over(decoy.step.run(&mut point), 0..decoy.output_hazards, c4, start_weight);
            next = decoy.step.gradient(&Seeds { next: &next, dangers: &dangers, excess: 0.0 });
            if term.excess > 0.0 {
                barrier.at(&point);
                barrier.add_gradient(term.now, &mut next);
            }
            let point = decoy.begin(&point[..decoy.layout.states]);
            let dangers = over(&decoy.start, 0..decoy.start.hazards, 0.0, start_weight);
            trainers.at_start(
                decoy,
                &point,
                &Seeds { next: &next, dangers: &dangers, excess: start_weight },
            );
        }
        Kind::Move if term.excess > 0.0 => {
            let moves = decoy.pair_hazards..decoy.step.hazards;
            let dangers = over(decoy.step.run(&mut point), moves, 0.0, term.weight);
            let mut after = point.clone();
            decoy.advance(&mut after);
            barrier.at(&after);
            barrier.add_gradient(term.next, &mut next);
            trainers.at_step(
                decoy,
                &point,
                &Seeds { next: &next, dangers: &dangers, excess: input_weight },
            );
        }
        Kind::Move | Kind::Reached | Kind::Unsafe => {}
    }
}
