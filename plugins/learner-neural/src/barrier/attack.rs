//! Gradient attacks: climbs along the edge of the related pairs toward a broken obligation.

use opacert_plant::TOUCH;
use opacert_synthesis::Runner;

use super::Barrier;
use super::data::{SLOWEST, pace};
use crate::numbers::{bell, dot, greatest, length, pick};
use crate::pair::PairSystem;

const REPAIRS: usize = 8;
const FIRST_STRIDE: f64 = 0.4;
/// How far a run is followed to see whether a pair leads to a hazard.
const LOOKAHEAD: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A move out of the related pairs.
    Escape,
    /// A related pair at which this hazard of a step strikes.
    Hazard(usize),
}

pub struct Attack {
    pub system: PairSystem,
    pub barrier: Barrier,
    pub runner: Runner,
    /// Hazards are sought up to this value of the barrier, so that they stay clear of its zero.
    pub level: f64,
    /// A move at full pace should end so far below zero.
    pub step_room: f64,
}

impl Attack {
    /// A point near the edge of the related pairs or, less often, well inside.
    pub fn scatter(&mut self, reached: &[Vec<f64>]) -> Option<Vec<f64>> {
        let (space, coordinates, rng) =
            (&mut self.system.space, &self.barrier.coordinates, &mut self.runner.rng);
        let mut point = pick(rng, reached).clone();
        if rng.bool() {
            coordinates.transplant(space, &mut point, rng);
        }
        let (size, sparse) = (*pick(rng, &[0.3, 1.0, 1.0, 3.0, 10.0]), rng.bool());
        let units = (0..coordinates.directions.len()).map(|index| {
            let is_still = rng.bool() && (sparse || index >= coordinates.errors);
            if is_still { 0.0 } else { size * bell(rng) }
        });
        space.shift(&mut point, &coordinates.directions, units);
        self.runner.redraw_input(&mut point).then_some(point)
    }

    /// A point within `size` of the given one, in each scaled coordinate.
    pub fn neighbour(&mut self, point: &[f64], size: f64) -> Vec<f64> {
        let (mut point, units) =
            (point.to_vec(), std::iter::repeat_with(|| size * bell(&mut self.runner.rng)));
        self.system.space.shift(&mut point, &self.barrier.coordinates.directions, units);
        point
    }

    /// An escape or a hazard, with a leaning to the hazards that are nearest at the point.
    pub fn goal_for(&mut self, point: &mut [f64]) -> Goal {
        let (step, rng) = (&mut self.system.step, &mut self.runner.rng);
        if step.hazards() == 0 || rng.u8(..5) < 3 {
            return Goal::Escape;
        }
        step.run(point);
        let rivals: Vec<usize> =
            (0..rng.usize(1..4)).map(|_| rng.usize(..step.hazards())).collect();
        Goal::Hazard(rivals[greatest(rivals.iter().map(|h| step.danger(*h))).unwrap_or_default().0])
    }

    /// The best point that so many trials find from the given one, and how far the goal is met.
    pub fn climb(
        &mut self,
        mut point: Vec<f64>,
        goal: Goal,
        trials: usize,
    ) -> Option<(Vec<f64>, f64)> {
        self.repair(&mut point, goal)?;
        let mut value = self.value(&mut point, goal);
        let (mut ascent, mut stride) = (self.ascent(&point, goal), FIRST_STRIDE);
        for _ in 0..trials {
            let norm = length(&ascent);
            if !norm.is_normal() {
                break;
            }
            // Halfway to the gradient's signs, so that faint slopes reach their corner too.
            let units =
                ascent.iter().map(|slope| stride * (slope.abs() / norm).sqrt().copysign(*slope));
            let mut trial = point.clone();
            self.system.space.shift(&mut trial, &self.barrier.coordinates.directions, units);
            match self.repair(&mut trial, goal).map(|()| self.value(&mut trial, goal)) {
                Some(better) if better > value => {
                    ascent = self.ascent(&trial, goal);
                    (point, value, stride) = (trial, better, 1.6 * stride);
                }
                _ => stride *= 0.35,
            }
        }
        Some((point, value))
    }

    /// Whether holding the input, as long as that is possible, leads from the pair to a hazard.
    pub fn is_doomed(&mut self, point: &[f64]) -> bool {
        let mut point = point.to_vec();
        for _ in 0..LOOKAHEAD {
            let mut moves = self.system.admits(&point, true);
            for _ in 0..3 {
                moves = moves
                    || self.runner.redraw_input(&mut point) && self.system.admits(&point, true);
            }
            let fails = self.system.fails(&mut point, moves);
            if fails || !moves {
                return fails;
            }
            point = self.system.next(&point);
        }
        false
    }

    /// Positive where the goal is met.
    fn value(&mut self, point: &mut [f64], goal: Goal) -> f64 {
        self.system.step.run(point);
        match goal {
            Goal::Hazard(hazard) => self.system.step.danger(hazard),
            Goal::Escape => {
                let (next, pace) = self.next(point);
                let now = self.barrier.at(point);
                (self.barrier.at(&next) - now + self.step_room * pace) / pace.max(SLOWEST) + now
            }
        }
    }

    /// The gradient of the value that was last taken.
    fn ascent(&mut self, point: &[f64], goal: Goal) -> Vec<f64> {
        let mut next = vec![0.0; point.len()];
        let gradient = match goal {
            Goal::Hazard(hazard) => self.system.step.gradient(&next, Some(hazard)),
            Goal::Escape => {
                let (after, pace) = self.next(point);
                let pace = pace.max(SLOWEST);
                self.barrier.at(&after);
                self.barrier.add_gradient(pace.recip(), &mut next);
                let mut gradient = self.system.step.gradient(&next, None);
                self.barrier.at(point);
                self.barrier.add_gradient(1.0 - pace.recip(), &mut gradient);
                gradient
            }
        };
        self.system.space.ascent(point, &self.barrier.coordinates.directions, &gradient)
    }

    fn next(&mut self, point: &[f64]) -> (Vec<f64>, f64) {
        let next = self.system.next(point);
        let [now, after]: [Vec<f64>; 2] =
            [point, &next].map(|it| self.barrier.coordinates.frame.at(it).collect());
        (next, pace(&now, &after))
    }

    /// Newton steps into the goal's premise. `None` if they do not get there.
    fn repair(&mut self, point: &mut [f64], goal: Goal) -> Option<()> {
        let (level, moving) = match goal {
            Goal::Escape => (0.0, true),
            Goal::Hazard(hazard) => (self.level, hazard >= self.system.pair_hazards),
        };
        if let Some(last) = self.system.space.horizon.filter(|_| moving) {
            let step = &mut point[self.system.space.step];
            *step = step.min(last.checked_sub(1)? as f64);
        }
        let mut gradient = vec![0.0; point.len()];
        for round in 0..REPAIRS {
            gradient.fill(0.0);
            let mut shortfall = self.barrier.at(point) - level;
            if shortfall > 0.0 {
                self.barrier.add_gradient(-1.0, &mut gradient);
            } else {
                shortfall = -self.system.premises.run(point).value(usize::from(moving));
                if shortfall <= TOUCH {
                    return Some(());
                }
                self.system.premises.backward([(usize::from(moving), 1.0)], &mut gradient);
            }
            let (space, directions) =
                (&mut self.system.space, &self.barrier.coordinates.directions);
            let units = space.ascent(point, directions, &gradient);
            let overshoot = 1.0 + 1e-6 + 0.02 * (round * round) as f64;
            let factor = overshoot * shortfall / dot(&units, &units);
            if !factor.is_finite() {
                return None;
            }
            space.shift(point, directions, units.iter().map(|unit| unit * factor));
        }
        None
    }
}
