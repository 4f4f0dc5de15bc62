//! Clauses that cut off a pair from which a goal is missed, and keep all the samples.
//!
//! Near such a pair, the ways to miss the goal are a polyhedron. A combination of its sides that
//! separates it from the samples is one new row. Where there is none, the clause says that one of
//! several sides fails, and the barrier is no longer convex.

mod clause;
mod literal;

use opacert_lp::{Affine, Lp, Row, Status};

use super::goals::Goal;
use super::pair::{Pair, Stage};
use super::samples::{Point, highest};
use crate::maximiser::Peak;
use crate::tuning::{NOISE, STRICT};

const LARGEST_MULTIPLIER: f64 = 50.0;
/// The margin that a side has to add, per unit of its multiplier, to be worth using.
const PRICE: f64 = 5e-3;
const MOST_ROWS: usize = 80;

/// A side of the polyhedron, on which the row is at or above zero. Its span is 1.
#[derive(Clone)]
struct Side {
    row: Row,
    strict: bool,
    /// It says that the goal is missed, and not merely where.
    is_miss: bool,
}

impl Side {
    fn excludes(&self, point: &[f64]) -> bool {
        self.row.value_at(point) <= if self.strict { NOISE } else { -STRICT }
    }
}

pub struct Cutter<'a, 'b> {
    pair: &'b Pair<'a>,
    peak: &'b [f64],
    samples: Vec<&'b Point>,
    sides: Vec<Side>,
    /// The share of its distance from the samples by which a new row is moved towards them.
    advance: f64,
    /// How far from the samples a new row may lie, in their spreads along it.
    leash: f64,
}

impl<'a, 'b> Cutter<'a, 'b> {
    pub fn new(pair: &'b Pair<'a>, goal: &Goal, peak: &'b Peak, advance: f64, leash: f64) -> Self {
        let [misses, places] = pair.maximiser(goal, &[]).describe(peak);
        let (samples, sides) = (pair.samples.points.iter().collect(), Vec::new());
        let mut cutter = Self { pair, peak: &peak.point, samples, sides, advance, leash };
        misses.iter().for_each(|miss| cutter.add(1.0, &miss.row, !goal.strict, true));
        let clock = pair.free.iter().copied().filter(|variable| *variable == pair.plant.step());
        for variable in clock.chain(pair.plant.inputs()).filter(|_| goal.stage == Stage::Step) {
            let (lower, upper) = pair.domain(goal.stage).ranges[variable];
            cutter.add(1.0, &Row::offset(variable, lower), false, false);
            cutter.add(-1.0, &Row::offset(variable, upper), false, false);
        }
        for place in places {
            if place.row.is_equality {
                cutter.add(-1.0, &place.row, false, false);
            }
            cutter.add(1.0, &place.row, place.strict, false);
        }
        cutter
    }

    fn is_input(&self, variable: usize) -> bool {
        self.pair.plant.inputs().contains(&variable)
    }

    fn add(&mut self, sign: f64, row: &Row, strict: bool, is_miss: bool) {
        let row = Row { is_equality: false, ..row.scaled(sign / self.pair.span(row)) };
        let is_new = !row.weights.is_empty() && self.sides.iter().all(|side| side.row != row);
        let is_useful = || {
            row.columns().any(|variable| self.is_input(variable))
                || self.samples.iter().any(|point| row.value_at(point) < NOISE)
        };
        self.pair.meter.spend(self.samples.len() / 32);
        if is_miss || is_new && is_useful() {
            self.sides.push(Side { row, strict, is_miss });
        }
    }

    /// The sides of the polyhedron that is the peak alone.
    fn sides_of_the_peak(&self, is_miss: bool) -> Vec<Side> {
        let Pair { free, samples, plant, .. } = self.pair;
        let both = |&variable: &usize| {
            let unit = samples.spread(variable).max(1e-3 * plant.width(variable));
            [1.0, -1.0].map(|sign| Row::offset(variable, self.peak[variable]).scaled(sign / unit))
        };
        free.iter().flat_map(both).map(|row| Side { row, strict: false, is_miss }).collect()
    }

    /// The combination of sides, free of inputs, that leaves the samples the widest margin. It is
    /// a linear program in the multipliers, to which the nearest sample is added until none is nearer.
    fn separating(&self, sides: &[Side], keeps: &[&Point], advance: f64) -> Option<Affine> {
        let largest = |side: &Side| (0.0, if side.is_miss { 1.0 } else { LARGEST_MULTIPLIER });
        let bounds: Vec<_> = sides.iter().map(largest).chain([(-1.0, 4.0)]).collect();
        let (mut lp, margin) = (Lp::new(&bounds), sides.len());
        let weights = |weight: &dyn Fn(&Side) -> f64, of_the_margin: f64| -> Vec<(usize, f64)> {
            let all = sides.iter().map(weight).chain([of_the_margin]).enumerate();
            all.filter(|(_, weight)| *weight != 0.0).collect()
        };
        lp.add_row(&Row::equal_to_zero(weights(&|side| f64::from(side.is_miss), 0.0), -1.0));
        for input in self.pair.plant.inputs() {
            lp.add_row(&Row::equal_to_zero(weights(&|side| side.row.weight(input), 0.0), 0.0));
        }
        let is_priced =
            |side: &Side| !side.is_miss && side.row.columns().any(|at| !self.is_input(at));
        let objective = weights(&|side| -PRICE * f64::from(is_priced(side)), 1.0);
        for _ in 0..MOST_ROWS {
            self.pair.meter.spend(keeps.len() / 8 + sides.len() * sides.len() / 4);
            if lp.maximize(&objective) != Status::Optimal {
                return None;
            }
            let mut row = Row::default();
            sides.iter().zip(lp.point()).for_each(|(side, factor)| row.add(factor, &side.row));
            row.weights.retain(|(variable, _)| !self.is_input(*variable));
            let (nearest, top) = highest(&row, keeps.iter().copied());
            if top + lp.value(margin) <= 0.1 * NOISE {
                return (top <= NOISE).then(|| self.literal(&row, keeps, advance))?;
            }
            lp.add_row(&Row::at_least_zero(
                weights(&|side| -side.row.value_at(nearest), -1.0),
                0.0,
            ));
        }
        None
    }
}
