//! The least offsets at which rows of given directions are an invariant.
//!
//! After a step, a row's maximum is a function of the offsets. Each linear program gives a tangent
//! of it, and the least fixed point of all the tangents is the next guess, as in Newton's method.

mod direction;

use opacert_lp::{Affine, Row};
use opacert_numeric::decimal::{simplest, snap};

pub use self::direction::Rounding;
use self::direction::{Direction, Tangent};
use super::cells::Cell;
use super::pair::{Clause, Pair};
use crate::maximiser::Fact;

const ROUNDS: usize = 20;
/// After so many rounds the offsets only rise.
const FREE_ROUNDS: usize = 9;
/// The tangents' terms that are evaluated in the search for their fixed point.
const SWEEP_WORK: usize = 8_000_000;
/// An invariant is final if no offset could shed this share of its distance from the samples.
const SETTLED: f64 = 0.1;
/// An offset is loose if it is this many spreads beyond the samples.
const LOOSE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
enum Care {
    /// Every row, from its last peak.
    Hasty,
    /// The rows that bound anything, from many seeds.
    Thorough,
}

pub struct Template<'a, 'b> {
    pair: &'b Pair<'a>,
    directions: Vec<Direction>,
}

impl<'a, 'b> Template<'a, 'b> {
    /// Bounds each form everywhere, and within each cell.
    pub fn new(pair: &'b Pair<'a>, forms: &[Affine], cells: &[Cell]) -> Self {
        let cells = [&[Cell::new()], cells].concat();
        let rows = cells
            .iter()
            .flat_map(|cell| forms.iter().map(move |form| (form, cell)))
            .take_while(|_| !pair.meter.is_up());
        Self {
            pair,
            directions: rows
                .filter_map(|(form, cell)| Direction::new(pair, form.clone(), cell))
                .collect(),
        }
    }

    pub fn invariant(&mut self, rounding: Rounding) -> Vec<Clause> {
        let mut offsets: Vec<f64> = self
            .directions
            .iter()
            .map(|direction| direction.rounded(direction.seen, rounding))
            .collect();
        let mut invariant = None;
        for round in (0..ROUNDS).take_while(|_| !self.pair.meter.is_up()) {
            let mut after = self.step(&offsets, Care::Hasty);
            if self.is_invariant(&offsets, &after) && round > 0 {
                after = self.step(&offsets, Care::Thorough);
            }
            let mut next = self.fixed_point(&offsets, &after, rounding, (1 + round) as f64);
            // Tangents of a step that is not concave can send the offsets up and down for ever.
            if round >= FREE_ROUNDS {
                next.iter_mut().zip(&offsets).for_each(|(next, last)| *next = next.max(*last));
            }
            if self.is_invariant(&offsets, &after) && round > 0 {
                let mut rows = self.directions.iter().enumerate();
                let is_settled = rows.all(|(row, direction)| {
                    offsets[row] - next[row]
                        <= 2.0 * rounding.grid * direction.spread
                            + SETTLED * (offsets[row] - direction.seen)
                });
                invariant = Some(offsets);
                if is_settled {
                    break;
                }
            }
            offsets = next;
        }
        let offsets = invariant
            .unwrap_or_else(|| self.directions.iter().map(|direction| direction.cap).collect());
        let offsets = self.lowered(offsets);
        let bounded = self
            .directions
            .iter()
            .zip(offsets)
            .filter(|(direction, offset)| *offset < direction.cap - direction.noise);
        let clause = |(direction, offset): (&Direction, f64)| {
            let row =
                Affine { constant: -snap(offset, 0.2 * direction.noise), ..direction.form.clone() };
            [&[row], &direction.cell[..]].concat()
        };
        bounded.map(clause).collect()
    }

    fn is_invariant(&self, offsets: &[f64], after: &[f64]) -> bool {
        let mut rows = self.directions.iter().zip(offsets.iter().zip(after));
        rows.all(|(direction, (offset, after))| {
            *after <= offset + direction.error(direction.is_curved()) || *offset >= direction.cap
        })
    }

    /// An invariant with its loose offsets lowered to just above the samples, where no step breaks
    /// that. A step that is not concave can have several fixed points, and Newton's may be too high.
    fn lowered(&mut self, invariant: Vec<f64>) -> Vec<f64> {
        let low = |(direction, offset): (&Direction, &f64)| {
            let low =
                simplest(direction.seen - direction.noise, direction.seen + 0.1 * direction.spread)
                    .to_f64();
            if *offset > direction.seen + LOOSE * direction.spread { low } else { *offset }
        };
        let mut offsets: Vec<f64> = self.directions.iter().zip(&invariant).map(low).collect();
        while offsets != invariant && !self.pair.meter.is_up() {
            let holds = [Care::Hasty, Care::Thorough].into_iter().all(|care| {
                let (after, before) = (self.step(&offsets, care), offsets.clone());
                for (row, direction) in self.directions.iter().enumerate() {
                    if after[row] > offsets[row] + direction.noise {
                        offsets[row] = invariant[row];
                    }
                }
                offsets == before
            });
            if holds {
                return offsets;
            }
        }
        invariant
    }

    /// Each row's maximum after a step from within the offsets. Notes the tangents.
    fn step(&mut self, offsets: &[f64], care: Care) -> Vec<f64> {
        let fact = |(direction, offset): (&Direction, &f64)| {
            let weights =
                direction.row.weights.iter().map(|(variable, weight)| (*variable, -weight));
            let row = Row::at_least_zero(weights.collect(), *offset);
            if *offset < direction.cap {
                [&[row], &direction.elsewhere[..]].concat()
            } else {
                Fact::new()
            }
        };
        let (pair, facts) =
            (self.pair, self.directions.iter().zip(offsets).map(fact).collect::<Vec<Fact>>());
        let maximum = |(direction, offset): (&mut Direction, &f64)| {
            if *offset >= direction.cap && care == Care::Thorough || pair.meter.is_up() {
                return direction.cap;
            }
            let (goal, earlier) = (&direction.after_a_step, direction.last_peak.as_ref());
            let hasty = earlier
                .filter(|_| care == Care::Hasty)
                .and_then(|earlier| pair.climb_from(earlier, goal, &facts));
            let peak = hasty.or_else(|| pair.maximise(goal, &facts, f64::NEG_INFINITY, earlier));
            let (value, slopes, curved) =
                peak.as_ref().map_or((direction.first, Vec::new(), false), |peak| {
                    (peak.value, peak.duals.clone(), peak.curved)
                });
            let change: f64 = slopes.iter().map(|(row, slope)| slope * offsets[*row]).sum();
            // Where the maximum is not concave in the offsets, an earlier tangent can lie below it.
            let error = direction.error(curved);
            direction.tangents.retain(|tangent| tangent.at(offsets) >= value - 0.1 * error);
            direction.tangents.push(Tangent { constant: value - change, slopes, curved });
            direction.last_peak = peak;
            value
        };
        self.directions.iter_mut().zip(offsets).map(maximum).collect()
    }

    /// The least rounded offsets that the tangents allow, none of which moves more than
    /// `trust` times as far beyond the samples as it has come.
    fn fixed_point(&self, last: &[f64], after: &[f64], rounding: Rounding, trust: f64) -> Vec<f64> {
        let limit = |(row, direction): (usize, &Direction)| {
            let reached = last[row].max(after[row]);
            direction.rounded(
                reached + trust * ((reached - direction.seen).max(0.0) + 0.1 * direction.spread),
                rounding,
            )
        };
        let limits: Vec<f64> = self.directions.iter().enumerate().map(limit).collect();
        let mut offsets: Vec<f64> = self
            .directions
            .iter()
            .map(|direction| direction.rounded(direction.first, rounding))
            .collect();
        let tangents = self.directions.iter().flat_map(|direction| &direction.tangents);
        let work = tangents.map(|tangent| 4 + tangent.slopes.len()).sum::<usize>().max(1);
        for sweep in 0.. {
            self.pair.meter.spend(1 + work / 16);
            let mut has_moved = false;
            for (row, direction) in self.directions.iter().enumerate() {
                let need = direction.need(row, &offsets, rounding);
                if need > offsets[row] && offsets[row] < limits[row] {
                    let is_endless = sweep * work > SWEEP_WORK;
                    offsets[row] = if is_endless {
                        limits[row]
                    } else {
                        direction.rounded(need, rounding).min(limits[row])
                    };
                    has_moved = true;
                }
            }
            if !has_moved {
                break;
            }
        }
        offsets
    }
}
