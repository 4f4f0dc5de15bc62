//! Cuts of several rows, of which one has to hold.

use opacert_lp::Row;

use super::{Cutter, Side, combined, weight_of};
use crate::invariant::pair::{Clause, as_fact};
use crate::maximiser::float_row;
use crate::tuning::{NOISE, STRICT};

const MOST_LITERALS: usize = 6;
const MOST_SPLITS: usize = 6;

/// A sample from which the goal seems to be missed, and the inputs with which.
pub struct Suspect {
    pub sample: usize,
    pub inputs: Vec<f64>,
}

impl Cutter<'_, '_> {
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
}
