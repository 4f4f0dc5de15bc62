//! Clauses that cut off a pair from which a goal is missed, and keep all the samples.
//!
//! Near such a pair, the ways to miss the goal are a polyhedron. A combination of its sides that
//! separates it from the samples is one new row. Where there is none, the clause says that one of
//! several sides fails, and the barrier is no longer convex.

use opacert_lp::{Lp, Row, Status};
use opacert_model::Rational;
use opacert_numeric::Affine;

use super::pair::{Clause, Goal, Pair, Stage, as_fact};
use crate::numbers::{simplest, snap};
use crate::oracle::{Peak, float_row};
use crate::tolerance::{NOISE, STRICT};

const LARGEST_MULTIPLIER: f64 = 50.0;
/// The margin that a side has to add, per unit of its multiplier, to be worth using.
const PRICE: f64 = 1e-3;
const MOST_ROWS: usize = 80;
const MOST_LITERALS: usize = 6;
const MOST_SPLITS: usize = 6;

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

/// A sample from which the goal seems to be missed, and the inputs with which.
pub struct Suspect {
    pub sample: usize,
    pub inputs: Vec<f64>,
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

fn with_weights(row: &Row<f64>, exact: impl Fn(usize, f64) -> Rational) -> Affine {
    let weights = row.weights.iter().map(|(variable, value)| (*variable, exact(*variable, *value)));
    Affine {
        weights: weights.filter(|(_, weight)| !weight.is_zero()).collect(),
        ..Affine::default()
    }
}

fn weight_of(row: &Row<f64>, variable: usize) -> f64 {
    row.weights.iter().find(|(other, _)| *other == variable).map_or(0.0, |(_, weight)| *weight)
}

impl<'a, 'b> Cutter<'a, 'b> {
    pub fn new(pair: &'b Pair<'a>, goal: &Goal, peak: &'b Peak, advance: f64, leash: f64) -> Self {
        let (misses, places) = pair.oracle.describe(pair.question(goal, &[]), peak);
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

    /// That some side fails, with each side where it is. For a goal without inputs that is the goal
    /// itself, which needs no strengthening if the decoy is built to meet it.
    pub fn verbatim(&self) -> Option<Clause> {
        let points = &self.pair.samples.points;
        let sides: Vec<&Side> = self
            .sides
            .iter()
            .filter(|side| side.is_miss || points.iter().any(|point| side.excludes(point)))
            .collect();
        let literal = |side: &&Side| {
            let room = if side.strict { 0.0 } else { 2.0 * STRICT };
            let row =
                self.normalised(&Row { constant: side.row.constant + room, ..side.row.clone() })?;
            Some(self.snapped(&row))
        };
        let clause: Clause = sides.iter().map(literal).collect::<Option<_>>()?;
        let rows = as_fact(&clause);
        let keeps = |point: &Vec<f64>| {
            rows.iter().any(|row| row.value_at(point) >= -NOISE * self.pair.span(row))
        };
        (sides.len() <= MOST_LITERALS && points.iter().all(keeps) && !keeps(&self.peak.point))
            .then_some(clause)
    }

    /// The row with its last weight that matters at a size of 1.
    fn normalised(&self, row: &Row<f64>) -> Option<Row<f64>> {
        let effect =
            |(variable, weight): &(usize, f64)| weight.abs() * self.pair.plant.width(*variable);
        let largest = row.weights.iter().map(effect).fold(0.0, f64::max);
        let (_, leading) = row.weights.iter().rfind(|entry| effect(entry) > 0.05 * largest)?;
        Some(combined([(1.0 / leading.abs(), row.clone())]))
    }

    /// The exact form that the row stands for.
    fn snapped(&self, row: &Row<f64>) -> Affine {
        let error = NOISE * self.pair.span(row);
        let form = with_weights(row, |variable, weight| {
            snap(weight, error / self.pair.plant.width(variable))
        });
        Affine { constant: snap(row.constant, error), ..form }
    }

    /// One row between the pair itself and the samples.
    pub fn row_at_the_point(&self) -> Option<Clause> {
        Some(vec![self.separating(&self.sides_of_the_point(), &self.everything(), 0.5)?])
    }

    /// Two rows: that a side fails, and a row for the samples at which it does not.
    pub fn two_rows(&self) -> Option<Clause> {
        let (sides, all) = (self.without_inputs().0, self.everything());
        let mut splits: Vec<(&Side, (Vec<_>, Vec<_>))> = sides
            .iter()
            .map(|side| (side, all.iter().partition(|point| side.excludes(point))))
            .collect();
        splits.retain(|(_, (outside, inside))| !outside.is_empty() && !inside.is_empty());
        splits.sort_by_key(|(side, (_, inside))| (side.row.weights.len(), inside.len()));
        splits.into_iter().take(MOST_SPLITS).find_map(|(side, (outside, inside))| {
            let row = self.separating(&self.sides, &inside, self.advance)?;
            let bound = float_row(&row, 1.0);
            let needy: Vec<_> =
                outside.into_iter().filter(|point| bound.value_at(point) > 0.0).collect();
            if needy.is_empty() {
                return Some(vec![row]);
            }
            Some(vec![
                row,
                self.literal(&side.row, &needy, if side.is_miss { self.advance } else { 0.5 })?,
            ])
        })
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

    /// The sides with each input replaced by what holds it at the peak, and those replacements.
    fn without_inputs(&self) -> (Vec<Side>, Vec<(usize, Row<f64>)>) {
        let (mut sides, mut replaced) = (self.sides.clone(), Vec::new());
        for input in self.pair.plant.inputs() {
            let holds_it = |side: &&Side| {
                let effect = weight_of(&side.row, input).abs() * self.pair.plant.width(input);
                !side.is_miss
                    && effect > STRICT
                    && side.row.value_at(&self.peak.point).abs() <= STRICT
            };
            let gap = match sides.iter().find(holds_it) {
                Some(side) => {
                    let inset =
                        Row::at_least_zero(Vec::new(), -side.row.value_at(&self.peak.point));
                    let weight = 1.0 / weight_of(&side.row, input);
                    combined([(weight, side.row.clone()), (weight, inset)])
                }
                None => Row::at_least_zero(vec![(input, 1.0)], -self.peak.point[input]),
            };
            for side in &mut sides {
                side.row = combined([
                    (1.0, side.row.clone()),
                    (-weight_of(&side.row, input), gap.clone()),
                ]);
                side.row.weights.retain(|(variable, weight)| {
                    *variable != input
                        && weight.abs() * self.pair.plant.width(*variable) > 0.01 * NOISE
                });
            }
            replaced.push((input, gap));
        }
        sides.retain(|side| !side.row.weights.is_empty());
        // Only the peak has to be cut off, so a side that it is well inside may be left open.
        sides.iter_mut().for_each(|side| {
            side.strict |= !side.is_miss && side.row.value_at(&self.peak.point) > STRICT
        });
        (sides, replaced)
    }

    /// A clause of several rows, or a sample that is inside the polyhedron.
    pub fn clause(&self) -> Result<Option<Clause>, Suspect> {
        let (sides, replaced) = self.without_inputs();
        self.covering(&sides).map_err(|sample| {
            let mut point = self.pair.samples.points[sample].clone();
            for (input, gap) in replaced.iter().rev() {
                let (lower, upper) = self.pair.plant.ranges[*input];
                point[*input] = (point[*input] - gap.value_at(&point)).clamp(lower, upper);
            }
            Suspect { sample, inputs: point[self.pair.plant.inputs()].to_vec() }
        })
    }

    /// A clause that may also use the coordinates of the pair itself.
    pub fn clause_at_the_point(&self) -> Option<Clause> {
        let own = self.sides_of_the_point().into_iter().map(|side| Side { is_miss: false, ..side });
        self.covering(&self.without_inputs().0.into_iter().chain(own).collect::<Vec<_>>()).ok()?
    }

    /// Few sides of which every sample is outside one, or else the sample that is deepest inside all.
    fn covering(&self, sides: &[Side]) -> Result<Option<Clause>, usize> {
        let points = &self.pair.samples.points;
        self.pair.meter.spend(points.len() * sides.len() / 4);
        let excludes = |side: &Side, sample: usize| side.excludes(&points[sample]);
        let inside =
            (0..points.len()).filter(|sample| !sides.iter().any(|side| excludes(side, *sample)));
        let miss = |sample: &usize| {
            sides
                .iter()
                .filter(|side| side.is_miss)
                .map(|side| side.row.value_at(&points[*sample]))
                .fold(f64::INFINITY, f64::min)
        };
        if let Some(deepest) = inside.max_by(|a, b| miss(a).total_cmp(&miss(b))) {
            return Err(deepest);
        }
        let (mut open, mut chosen): (Vec<usize>, Vec<&Side>) =
            ((0..points.len()).collect(), Vec::new());
        while !open.is_empty() {
            let count = |side: &&Side| {
                (open.iter().filter(|sample| excludes(side, **sample)).count(), side.is_miss)
            };
            let Some(best) =
                sides.iter().max_by_key(count).filter(|_| chosen.len() < MOST_LITERALS)
            else {
                return Ok(None);
            };
            open.retain(|sample| !excludes(best, *sample));
            chosen.push(best);
        }
        let mut shares = vec![Vec::new(); chosen.len()];
        for (sample, point) in points.iter().enumerate() {
            let options = (0..chosen.len()).filter(|index| excludes(chosen[*index], sample));
            let safest = options.min_by(|a, b| {
                chosen[*a].row.value_at(point).total_cmp(&chosen[*b].row.value_at(point))
            });
            shares[safest.unwrap_or(0)].push(point);
        }
        let needed = chosen.iter().zip(shares).filter(|(_, share)| !share.is_empty());
        Ok(needed
            .map(|(side, share)| {
                self.literal(&side.row, &share, if side.is_miss { self.advance } else { 0.5 })
            })
            .collect())
    }

    /// An exact form near the row that is at most zero at the given samples, and above at the peak.
    fn literal(&self, row: &Row<f64>, keeps: &[&Vec<f64>], advance: f64) -> Option<Affine> {
        let (pair, top) = (self.pair, |row: &Row<f64>| {
            keeps.iter().map(|point| row.value_at(point)).fold(f64::NEG_INFINITY, f64::max)
        });
        let row = self.normalised(row)?;
        let (span, slack) = (pair.span(&row), -top(&row));
        let cuts =
            |form: &Affine| float_row(form, 1.0).value_at(&self.peak.point) > 0.5 * NOISE * span;
        if slack <= 0.1 * STRICT * span {
            return Some(self.snapped(&row)).filter(cuts);
        }
        // Far from the samples the step may be quite different, so the row stays near them.
        let least = keeps.iter().map(|point| row.value_at(point)).fold(f64::INFINITY, f64::min);
        let spread = -slack - least;
        let slack = if spread > STRICT * span { slack.min(self.leash * spread) } else { slack };
        let step = advance * slack;
        let rounded = |care: f64| {
            let near = with_weights(&row, |variable, weight| {
                let error = care * step
                    / (row.weights.len() as f64
                        * pair.plant.width(variable).min(4.0 * pair.samples.spread(variable)));
                if weight.abs() <= error {
                    Rational::ZERO
                } else {
                    simplest(
                        weight - error.min(0.1 * weight.abs()),
                        weight + error.min(0.1 * weight.abs()),
                    )
                }
            });
            let edge = top(&float_row(&near, 1.0)) + slack - step;
            Affine { constant: -simplest(edge - 0.4 * step, edge + 0.4 * step), ..near }
        };
        [0.5, 0.05, 0.001].into_iter().map(rounded).find(cuts)
    }
}
