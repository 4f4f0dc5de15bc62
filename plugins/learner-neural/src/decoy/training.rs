//! Trains a decoy's networks by gradients through whole runs.

use fastrand::Rng;
use opacert_plant::Run;

use super::closed_loop::{Seeds, Stage};
use super::trial::follow;
use super::{Decoy, Score, score, shake};
use crate::network::Trainer;
use crate::numbers::{greatest, length};
use crate::settings::Settings;
use crate::system::{RunPool, System};

/// The margins that training asks of the outputs, as a share of δ, and of the other hazards.
const OUTPUT_ROOM: f64 = 0.15;
const WALL_ROOM: f64 = 0.04;
/// Saturating a clamp is often right, so going past it costs little.
const EXCESS_WEIGHT: f64 = 1e-3;
/// A gradient that grows past this on its way back through a run is scaled down.
const STEEPEST: f64 = 30.0;
const STEPS_PER_ROUND: usize = 12;
const RUNS_PER_STEP: usize = 6;
pub const DECIMALS: i32 = 3;

/// The optimisers of a decoy's two networks.
pub struct Trainers([Option<Trainer>; 2]);

impl Trainers {
    pub fn new(decoy: &Decoy, settings: &Settings) -> Self {
        Self([&decoy.start, &decoy.step].map(|stage| {
            stage
                .correction
                .as_ref()
                .map(|correction| Trainer::new(&correction.net, settings.backend))
        }))
    }

    /// Adds a loss at the start of the run that `point` begins.
    pub fn at_start(&mut self, decoy: &mut Decoy, point: &[f64], seeds: &Seeds) {
        teach(&mut self.0[0], &mut decoy.start, point, seeds);
    }

    /// Adds a loss at the step that was last run, and returns its gradient over the point.
    pub fn at_step(&mut self, decoy: &mut Decoy, point: &[f64], seeds: &Seeds) -> Vec<f64> {
        teach(&mut self.0[1], &mut decoy.step, point, seeds)
    }

    pub fn step(&mut self, decoy: &mut Decoy, rate: f64) {
        let pairs = self.0.iter_mut().flatten().zip(decoy.corrections());
        pairs.for_each(|(trainer, correction)| trainer.step(&mut correction.net, rate));
    }
}

fn teach(
    trainer: &mut Option<Trainer>,
    stage: &mut Stage,
    point: &[f64],
    seeds: &Seeds,
) -> Vec<f64> {
    let gradient = stage.gradient(seeds);
    if let (Some(trainer), Some(correction)) = (trainer, &stage.correction) {
        let slopes = &gradient[stage.outputs()];
        if slopes.iter().any(|slope| *slope != 0.0) {
            trainer.add(correction.frame.at(point), slopes.iter().copied());
        }
    }
    gradient
}

pub struct DecoyTrainer {
    decoy: Decoy,
    trainers: Trainers,
    /// The best decoy so far, with rounded weights.
    pub best: (Decoy, Score),
    pub rounds: usize,
    /// The round that found it.
    pub best_round: usize,
}

impl DecoyTrainer {
    pub fn new(decoy: Decoy, settings: &Settings) -> Self {
        let best = (decoy.clone(), Score::Lost(f64::MIN));
        Self { trainers: Trainers::new(&decoy, settings), decoy, best, rounds: 0, best_round: 0 }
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
            for contest in 0..RUNS_PER_STEP {
                let rivals: Vec<usize> =
                    (0..1 << contest).map(|_| rng.usize(..dangers.len())).collect();
                let winner = greatest(rivals.iter().map(|run| dangers[*run])).unwrap_or_default();
                let run = rivals[winner.0];
                dangers[run] = self.learn_from(system, &pool.runs[run]);
            }
            self.trainers.step(&mut self.decoy, rate);
        }
        self.rounds += 1;
        self.decoy.corrections().for_each(|correction| correction.net.round(DECIMALS));
        let score = score(system, &mut self.decoy, pool);
        if score > self.best.1 {
            (self.best, self.best_round) = ((self.decoy.clone(), score), self.rounds);
        }
    }

    /// Adds the gradient of each hazard's shortfall of room, at its worst moment in the run.
    fn learn_from(&mut self, system: &System, run: &Run) -> f64 {
        let (decoy, layout) = (&mut self.decoy, system.layout);
        let mut points = Vec::new();
        let mut peaks = vec![(0.0, 0); decoy.step.hazards];
        let worst = follow(decoy, run, |decoy, point, hazards| {
            for (hazard, peak) in peaks[..hazards].iter_mut().enumerate() {
                let room = if hazard < decoy.output_hazards { OUTPUT_ROOM } else { WALL_ROOM };
                let pressure = pressure(decoy.step.danger(hazard), room);
                if pressure > peak.0 {
                    *peak = (pressure, points.len());
                }
            }
            points.push(point.to_vec());
        });
        let mut next = vec![0.0; layout.size()];
        let last = peaks.iter().map(|peak| peak.1).max().unwrap_or(0);
        for (moment, point) in points[..=last].iter_mut().enumerate().rev() {
            let here =
                peaks.iter().enumerate().filter(|(_, peak)| peak.1 == moment && peak.0 > 0.0);
            let dangers: Vec<(usize, f64)> = here.map(|(hazard, peak)| (hazard, peak.0)).collect();
            decoy.step.run(point);
            let excess = EXCESS_WEIGHT / (last + 1) as f64;
            next = self.trainers.at_step(
                decoy,
                point,
                &Seeds { next: &next, dangers: &dangers, excess },
            );
            next[..layout.decoy(0)].fill(0.0);
            let scaled = next[layout.decoy(0)..].iter().zip(&system.leeway[..layout.states]);
            let steepness = length(&scaled.map(|(slope, unit)| slope * unit).collect::<Vec<_>>());
            if steepness > STEEPEST {
                next.iter_mut().for_each(|slope| *slope *= STEEPEST / steepness);
            }
        }
        let point = decoy.begin(&run.points[0]);
        let dangers = (0..decoy.start.hazards).map(|hazard| (hazard, decoy.start.danger(hazard)));
        let broken = dangers.filter(|(_, danger)| *danger > 0.0);
        let dangers: Vec<_> =
            broken.map(|(hazard, danger)| (hazard, pressure(danger, WALL_ROOM))).collect();
        let seeds = Seeds { next: &next, dangers: &dangers, excess: 10.0 * EXCESS_WEIGHT };
        self.trainers.at_start(decoy, &point, &seeds);
        worst
    }
}

/// The slope of the loss: small within the room that is asked for, and large past it.
fn pressure(danger: f64, room: f64) -> f64 {
    if danger > crate::tuning::HAZARD_TOLERANCE {
        1.0 + danger
    } else {
        0.2 * (1.0 + danger / room).max(0.0).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use opacert_abi::{Parameters, Plugin};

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

        let defaults = crate::Neural.info().parameters.into_iter();
        let defaults = defaults.filter_map(|each| Some((each.name, each.default?))).collect();
        let mut trainer = DecoyTrainer::new(decoy, &Settings::read(&Parameters(defaults)).unwrap());
        (0..10).for_each(|_| trainer.round(&system, &mut pool, 0.02, &mut rng));
        assert!(trainer.best.1.is_kept(), "{:?}", trainer.best.1);
    }
}
