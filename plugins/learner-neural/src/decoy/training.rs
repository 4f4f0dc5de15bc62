//! Trains a decoy's networks by gradients through the moments at which runs come closest to a hazard.

use burn::tensor::activation::relu;
use fastrand::Rng;
use opacert_plant::Run;

use super::trial::follow;
use super::{Decoy, Optimisers, Score, TrackedStage, columns, score, shake};
use crate::numbers::greatest;
use crate::system::{Layout, RunPool, System};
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
pub const DECIMALS: i32 = 3;

/// A run's pairs up to the moment at which a hazard came closest.
struct Approach {
    hazard: usize,
    room: f64,
    /// The first pair, and then the last ones. `None` stands for a moment before the start.
    first: Vec<f64>,
    last: Vec<Option<Vec<f64>>>,
}

pub struct DecoyTrainer {
    decoy: Decoy,
    optimisers: Optimisers,
    /// The best decoy so far, with rounded weights.
    pub best: (Decoy, Score),
    pub rounds: usize,
    /// The round that found it.
    pub best_round: usize,
}

impl DecoyTrainer {
    pub fn new(decoy: Decoy) -> Self {
        let best = (decoy.clone(), Score::Lost(f64::MIN));
        Self { optimisers: Optimisers::new(), decoy, best, rounds: 0, best_round: 0 }
    }

    /// Looks for worse runs, takes some steps on the worst, and scores the result.
    pub fn round(&mut self, system: &System, pool: &mut RunPool, rate: f64, rng: &mut Rng) {
        if self.rounds.is_multiple_of(3) {
            shake(&mut self.decoy, pool, rng);
            self.best.1 = score(system, &mut self.best.0, pool);
        }
        let danger = |run| follow(&mut self.decoy, run, |_, _, _| {});
        let mut dangers: Vec<f64> = pool.runs.iter().map(danger).collect();
        let rate = rate / (1.0 + self.rounds as f64 / 8.0);
        for _ in 0..STEPS_PER_ROUND {
            let mut approaches = Vec::new();
            for contest in 0..RUNS_PER_STEP {
                let rivals: Vec<usize> =
                    (0..1 << contest).map(|_| rng.usize(..dangers.len())).collect();
                let winner = greatest(rivals.iter().map(|run| dangers[*run])).unwrap_or_default();
                let run = rivals[winner.0];
                dangers[run] = self.watch(&pool.runs[run], &mut approaches);
            }
            let hazards = [self.decoy.start.hazards, self.decoy.step.hazards];
            if !approaches.is_empty() {
                self.optimisers.step(&mut self.decoy, rate, |start, step| {
                    losses(system.layout, [start, step], hazards, &approaches)
                });
            }
        }
        self.rounds += 1;
        self.decoy.corrections().for_each(|correction| correction.net.round(DECIMALS));
        let score = score(system, &mut self.decoy, pool);
        if score > self.best.1 {
            (self.best, self.best_round) = ((self.decoy.clone(), score), self.rounds);
        }
    }

    /// Adds the run's closest approach to each hazard that lacks room, and returns its greatest danger.
    fn watch(&mut self, run: &Run, approaches: &mut Vec<Approach>) -> f64 {
        let mut points = Vec::new();
        let mut peaks = vec![(f64::NEG_INFINITY, 0); self.decoy.step.hazards];
        let worst = follow(&mut self.decoy, run, |decoy, point, hazards| {
            for (hazard, peak) in peaks[..hazards].iter_mut().enumerate() {
                if decoy.step.danger(hazard) > peak.0 {
                    *peak = (decoy.step.danger(hazard), points.len());
                }
            }
            points.push(point.to_vec());
        });
        for (hazard, (danger, moment)) in peaks.into_iter().enumerate() {
            let room = if hazard < self.decoy.output_hazards { OUTPUT_ROOM } else { WALL_ROOM };
            if danger > -room {
                let before = |back| Some(points[moment.checked_sub(back)?].clone());
                let last = (0..=WINDOW).rev().map(before).collect();
                approaches.push(Approach { hazard, room, first: points[0].clone(), last });
            }
        }
        worst
    }
}

/// Truncated backpropagation through time, with a row for each approach. The values are those of
/// the simulation, and `moved` holds zeros whose gradients are those of the decoy's states.
fn losses(
    layout: Layout,
    [start, step]: [&TrackedStage; 2],
    hazards: [usize; 2],
    approaches: &[Approach],
) -> Vec<Matrix> {
    let column = |value: &dyn Fn(&Approach) -> f64| matrix(1, approaches.iter().map(value));
    let firsts: Vec<&[f64]> = approaches.iter().map(|each| &each.first[..]).collect();
    let begun = start.run(columns(layout, &firsts, &[]), 0..hazards[0]);
    let variation = |state: Matrix| state.clone() - state.detach();
    let mut moved: Vec<Matrix> = begun.states.into_iter().map(variation).collect();
    let pairs = |moment: usize, moved: &[Matrix]| {
        let points =
            approaches.iter().map(|each| each.last[moment].as_deref().unwrap_or(&each.first));
        let mut pairs = columns(layout, &points.collect::<Vec<_>>(), &[]);
        for (state, moved) in pairs[layout.decoy(0)..].iter_mut().zip(moved) {
            *state = state.clone() + moved.clone();
        }
        pairs
    };
    for moment in 0..WINDOW {
        let has_begun = column(&|each| f64::from(each.last[moment].is_some())).greater_elem(0.0);
        let next = step.states(pairs(moment, &moved)).into_iter().map(variation);
        moved = moved
            .into_iter()
            .zip(next)
            .map(|(old, new)| old.mask_where(has_begun.clone(), new))
            .collect();
    }
    let end = step.run(pairs(WINDOW, &moved), 0..hazards[1]);
    let hazard = column(&|each| each.hazard as f64).int();
    let danger = Matrix::cat(end.dangers, 1).gather(1, hazard);
    let mut losses = vec![
        penalty(danger, column(&|each| each.room)),
        (end.excess + begun.excess * 10.0) * EXCESS_WEIGHT,
    ];
    losses.extend(begun.dangers.into_iter().map(|danger| relu(danger - SINGLE_TOLERANCE)));
    losses
}

/// Slight within the room r that is asked for, r/15 (1 + d/r)³, and d + d²/2 more past it.
fn penalty(danger: Matrix, room: Matrix) -> Matrix {
    let past = relu(danger.clone() - SINGLE_TOLERANCE);
    let within = relu((danger - past.clone()) / room.clone() + 1.0);
    within.powi_scalar(3) * room / 15.0 + past.clone() + past.square() / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decoy::{Formulas, plans};

    #[test]
    fn training_mends_a_copied_input_that_is_shaken_off() {
        let text = include_str!("../../tests/learner/problems/unknown-gain.toml");
        let mut system = System::new(opacert_files::parse_problem(text).unwrap()).unwrap();
        let mut rng = Rng::with_seed(0);
        let mut pool = RunPool::new(&system, &mut rng).unwrap();
        let [copies, ..] = plans(&mut system, &pool, true, &mut rng);
        let formulas = Formulas::new(&system, &copies[0], true);
        let mut decoy = Decoy::new(&system, formulas).with_networks(&system, [&[], &[4]], &mut rng);
        assert!(!score(&system, &mut decoy, &pool).is_kept());

        let mut trainer = DecoyTrainer::new(decoy);
        (0..10).for_each(|_| trainer.round(&system, &mut pool, 0.02, &mut rng));
        assert!(trainer.best.1.is_kept(), "{:?}", trainer.best.1);
    }
}
