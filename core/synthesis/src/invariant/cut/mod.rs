//! Clauses that cut off a pair from which a goal is missed, and keep all the samples.
//!
//! Near such a pair, the ways to miss the goal are a polyhedron. A combination of its sides that
//! separates it from the samples is one new row. Where there is none, the clause says that one of
//! several sides fails, and the barrier is no longer convex.

mod clause;
mod literal;

use opacert_lp::{Affine, Lp, Row, Status};

use super::pair::{Clause, Goal, Pair, Stage};

use crate::maximiser::Peak;
use crate::tuning::{NOISE, STRICT};

const LARGEST_MULTIPLIER: f64 = 50.0;
/// The margin that a side has to add, per unit of its multiplier, to be worth using.
const PRICE: f64 = 5e-3;
const MOST_ROWS: usize = 80;

/// A side of the polyhedron, on which the row is at or above zero. Its span is 1.
#[derive(Clone)]
struct Side {
    row: Row<f64>,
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
    peak: &'b Peak,
    sides: Vec<Side>,
    /// The share of its distance from the samples by which a new row is moved towards them.
    advance: f64,
    /// How far from the samples a new row may lie, in their spreads along it.
    leash: f64,
}

fn combined(terms: impl IntoIterator<Item = (f64, Row<f64>)>) -> Row<f64> {
    let (mut weights, mut constant) = (std::collections::BTreeMap::new(), 0.0);
    for (factor, row) in terms {
        constant += factor * row.constant;
        row.weights.iter().for_each(|(variable, weight)| {
            *weights.entry(*variable).or_insert(0.0) += factor * weight
        });
    }
    Row::at_least_zero(weights.into_iter().filter(|(_, weight)| *weight != 0.0).collect(), constant)
}

fn weight_of(row: &Row<f64>, variable: usize) -> f64 {
    row.weights.iter().find(|(other, _)| *other == variable).map_or(0.0, |(_, weight)| *weight)
}

impl<'a, 'b> Cutter<'a, 'b> {
    pub fn new(pair: &'b Pair<'a>, goal: &Goal, peak: &'b Peak, advance: f64, leash: f64) -> Self {
        let (misses, places) = pair.maximiser.describe(pair.question(goal, &[]), peak);
        let mut cutter = Self { pair, peak, sides: Vec::new(), advance, leash };
        misses.into_iter().for_each(|row| cutter.add(1.0, row, !goal.strict, true));
        let domain = pair.domain(goal.stage);
        let is_bounded = |variable: &&usize| {
            pair.plant.inputs().contains(variable) || **variable == pair.plant.step()
        };
        for &variable in
            domain.variables.iter().filter(is_bounded).filter(|_| goal.stage == Stage::Step)
        {
            let (lower, upper) = domain.ranges[variable];
            cutter.add(1.0, Row::at_least_zero(vec![(variable, 1.0)], -lower), false, false);
            cutter.add(1.0, Row::at_least_zero(vec![(variable, -1.0)], upper), false, false);
        }
        for place in places {
            if place.row.is_equality {
                cutter.add(-1.0, place.row.clone(), false, false);
            }
            cutter.add(1.0, place.row, place.strict, false);
        }
        cutter
    }

    fn add(&mut self, sign: f64, row: Row<f64>, strict: bool, is_miss: bool) {
        let row = combined([(sign / self.pair.span(&row), row)]);
        let has_inputs =
            row.weights.iter().any(|(variable, _)| self.pair.plant.inputs().contains(variable));
        let is_useful = || {
            has_inputs || self.pair.samples.points.iter().any(|point| row.value_at(point) < NOISE)
        };
        self.pair.meter.spend(self.pair.samples.points.len() / 32);
        if is_miss
            || !row.weights.is_empty()
                && is_useful()
                && self.sides.iter().all(|side| side.row != row)
        {
            self.sides.push(Side { row, strict, is_miss });
        }
    }

    /// One row that follows from missing the goal, whatever the inputs.
    pub fn row(&self) -> Option<Clause> {
        Some(vec![self.separating(&self.sides, &self.everything(), self.advance)?])
    }

    /// One row between the pair itself and the samples.
    pub fn row_at_the_point(&self) -> Option<Clause> {
        Some(vec![self.separating(&self.sides_of_the_point(), &self.everything(), 0.5)?])
    }

    fn everything(&self) -> Vec<&Vec<f64>> {
        self.pair.samples.points.iter().collect()
    }

    fn sides_of_the_point(&self) -> Vec<Side> {
        let side = |variable: usize, sign: f64| {
            let weight = sign
                / self.pair.samples.spread(variable).max(1e-3 * self.pair.plant.width(variable));
            Side {
                row: Row::at_least_zero(
                    vec![(variable, weight)],
                    -weight * self.peak.point[variable],
                ),
                strict: false,
                is_miss: true,
            }
        };
        self.pair
            .free
            .iter()
            .flat_map(|variable| [side(*variable, 1.0), side(*variable, -1.0)])
            .collect()
    }

    /// The combination of sides, free of inputs, that leaves the samples the widest margin.
    fn separating(&self, sides: &[Side], keeps: &[&Vec<f64>], advance: f64) -> Option<Affine> {
        let (inputs, margin) = (self.pair.plant.inputs(), sides.len());
        let mut bounds: Vec<_> = sides
            .iter()
            .map(|side| (0.0, if side.is_miss { 1.0 } else { LARGEST_MULTIPLIER }))
            .collect();
        bounds.push((-1.0, 4.0));
        let mut lp = Lp::new(&bounds);
        let over_sides = |weight: &dyn Fn(&Side) -> f64| -> Vec<(usize, f64)> {
            sides.iter().map(weight).enumerate().filter(|(_, weight)| *weight != 0.0).collect()
        };
        lp.add_row(&Row::equal_to_zero(over_sides(&|side| f64::from(side.is_miss)), -1.0));
        for input in inputs.clone() {
            lp.add_row(&Row::equal_to_zero(over_sides(&|side| weight_of(&side.row, input)), 0.0));
        }
        let has_states =
            |side: &Side| side.row.weights.iter().any(|(variable, _)| !inputs.contains(variable));
        let objective = [
            over_sides(&|side| if !side.is_miss && has_states(side) { -PRICE } else { 0.0 }),
            vec![(margin, 1.0)],
        ]
        .concat();
        for _ in 0..MOST_ROWS {
            self.pair.meter.spend(keeps.len() / 8 + sides.len() * sides.len() / 4);
            if lp.maximize(&objective) != Status::Optimal {
                return None;
            }
            let mut row = combined(
                sides.iter().enumerate().map(|(index, side)| (lp.value(index), side.row.clone())),
            );
            row.weights.retain(|(variable, _)| !inputs.contains(variable));
            let values = keeps.iter().map(|point| (point, row.value_at(point)));
            let (nearest, top) = values.max_by(|a, b| a.1.total_cmp(&b.1))?;
            if top + lp.value(margin) <= 0.1 * NOISE {
                return (top <= NOISE).then(|| self.literal(&row, keeps, advance))?;
            }
            let weights = over_sides(&|side| -side.row.value_at(nearest));
            lp.add_row(&Row::at_least_zero([weights, vec![(margin, -1.0)]].concat(), 0.0));
        }
        None
    }
}
