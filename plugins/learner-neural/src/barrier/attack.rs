//! Gradient attacks: climbs along the edge of the related pairs toward a broken obligation.

use fastrand::Rng;
use opacert_plant::TOUCH;

use super::Barrier;
use super::data::{SLOWEST, pace};
use crate::decoy::Decoy;
use crate::numbers::{bell, dot, greatest, length, pick};
use crate::system::{RunPool, System};
use crate::tuning::HAZARD_TOLERANCE;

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

pub struct Attack<'a> {
    pub system: &'a System,
    pub pool: &'a mut RunPool,
    pub decoy: &'a mut Decoy,
    pub barrier: &'a mut Barrier,
    pub rng: &'a mut Rng,
    /// Hazards are sought up to this value of the barrier, so that they stay clear of its zero.
    pub level: f64,
    /// A move at full pace should end so far below zero.
    pub step_room: f64,
}

impl Attack<'_> {
    /// A point near the edge of the related pairs or, less often, well inside.
    pub fn scatter(&mut self, reached: &[Vec<f64>]) -> Option<Vec<f64>> {
        let (system, coordinates) = (self.system, &self.barrier.coordinates);
        let mut point = pick(self.rng, reached).clone();
        if self.rng.bool() {
            point = coordinates.transplant(system, &point, self.rng);
        }
        let (size, sparse) = (*pick(self.rng, &[0.3, 1.0, 1.0, 3.0, 10.0]), self.rng.bool());
        let units = (0..coordinates.directions.len()).map(|index| {
            let is_still = self.rng.bool() && (sparse || index >= coordinates.errors);
            if is_still { 0.0 } else { size * bell(self.rng) }
        });
        coordinates.shift(system, &mut point, &units.collect::<Vec<_>>());
        self.pool.with_input(point, self.rng)
    }

    /// A point within `size` of the given one, in each scaled coordinate.
    pub fn neighbour(&mut self, point: &[f64], size: f64) -> Vec<f64> {
        let coordinates = &self.barrier.coordinates;
        let units: Vec<f64> =
            coordinates.directions.iter().map(|_| size * bell(self.rng)).collect();
        let mut point = point.to_vec();
        coordinates.shift(self.system, &mut point, &units);
        point
    }

    /// An escape or a hazard, with a leaning to the hazards that are nearest at the point.
    pub fn goal_for(&mut self, point: &mut [f64]) -> Goal {
        let step = &mut self.decoy.step;
        if step.hazards == 0 || self.rng.u8(..5) < 3 {
            return Goal::Escape;
        }
        step.run(point);
        let rivals: Vec<usize> =
            (0..self.rng.usize(1..4)).map(|_| self.rng.usize(..step.hazards)).collect();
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
            self.barrier.coordinates.shift(self.system, &mut trial, &units.collect::<Vec<_>>());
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

    /// The secret start, near the given one, that comes closest to failing, and by how much.
    pub fn climb_start(&mut self, start: Vec<f64>, trials: usize) -> (Vec<f64>, f64) {
        let mut best = self.start_value(&start);
        for _ in 0..trials {
            let start = self.pool.start_near(&best.0[..start.len()], self.rng);
            let trial = self.start_value(&start);
            if trial.1 > best.1 {
                best = trial;
            }
        }
        best
    }

    /// Infinite if the decoy may not start where it does.
    fn start_value(&mut self, start: &[f64]) -> (Vec<f64>, f64) {
        let pair = self.decoy.begin(start);
        let is_allowed = self.decoy.start.worst(0..self.decoy.start.hazards) <= HAZARD_TOLERANCE;
        let value = if is_allowed { self.barrier.at(&pair) } else { f64::INFINITY };
        (pair, value)
    }

    /// Whether holding the input, as long as that is possible, leads from the pair to a hazard.
    pub fn is_doomed(&mut self, point: &[f64]) -> bool {
        let mut point = point.to_vec();
        for _ in 0..LOOKAHEAD {
            let mut moves = self.can_move(&point);
            for _ in 0..3 {
                if !moves && let Some(other) = self.pool.with_input(point.clone(), self.rng) {
                    (moves, point) = (self.can_move(&other), other);
                }
            }
            let hazards = if moves { self.decoy.step.hazards } else { self.decoy.pair_hazards };
            if self.decoy.step.run(&mut point).worst(0..hazards) > HAZARD_TOLERANCE {
                return true;
            }
            if !moves {
                break;
            }
            self.decoy.advance(&mut point);
        }
        false
    }

    pub fn can_move(&mut self, point: &[f64]) -> bool {
        let step = self.system.layout.step();
        let has_time = self.system.problem.horizon.is_none_or(|last| point[step] < last as f64);
        has_time && self.decoy.admits(point, true)
    }

    /// Positive where the goal is met.
    fn value(&mut self, point: &mut [f64], goal: Goal) -> f64 {
        self.decoy.step.run(point);
        match goal {
            Goal::Hazard(hazard) => self.decoy.step.danger(hazard),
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
            Goal::Hazard(hazard) => self.decoy.step.gradient(&next, &[(hazard, 1.0)]),
            Goal::Escape => {
                let (after, pace) = self.next(point);
                let pace = pace.max(SLOWEST);
                self.barrier.at(&after);
                self.barrier.add_gradient(pace.recip(), &mut next);
                let mut gradient = self.decoy.step.gradient(&next, &[]);
                self.barrier.at(point);
                self.barrier.add_gradient(1.0 - pace.recip(), &mut gradient);
                gradient
            }
        };
        self.barrier.coordinates.ascent(self.system, point, &gradient)
    }

    fn next(&self, point: &[f64]) -> (Vec<f64>, f64) {
        let mut next = point.to_vec();
        self.decoy.advance(&mut next);
        let pace = pace(&self.barrier.coordinates.frame, point, &next);
        (next, pace)
    }

    /// Newton steps into the goal's premise. `None` if they do not get there.
    fn repair(&mut self, point: &mut [f64], goal: Goal) -> Option<()> {
        let (level, moving) = match goal {
            Goal::Escape => (0.0, true),
            Goal::Hazard(hazard) => (self.level, hazard >= self.decoy.pair_hazards),
        };
        if let Some(last) = self.system.problem.horizon.filter(|_| moving) {
            let step = &mut point[self.system.layout.step()];
            *step = step.min(last.checked_sub(1)? as f64);
        }
        let mut gradient = vec![0.0; point.len()];
        for round in 0..REPAIRS {
            gradient.fill(0.0);
            let mut shortfall = self.barrier.at(point) - level;
            if shortfall > 0.0 {
                self.barrier.add_gradient(-1.0, &mut gradient);
            } else {
                shortfall = -self.decoy.premises.run(point).value(usize::from(moving));
                if shortfall <= TOUCH {
                    return Some(());
                }
                self.decoy.premises.backward([(usize::from(moving), 1.0)], &mut gradient);
            }
            let mut units = self.barrier.coordinates.ascent(self.system, point, &gradient);
            let overshoot = 1.0 + 1e-6 + 0.02 * (round * round) as f64;
            let factor = overshoot * shortfall / dot(&units, &units);
            if !factor.is_finite() {
                return None;
            }
            units.iter_mut().for_each(|unit| *unit *= factor);
            self.barrier.coordinates.shift(self.system, point, &units);
        }
        None
    }
}
