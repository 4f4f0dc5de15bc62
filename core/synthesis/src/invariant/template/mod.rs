//! The least offsets at which rows of given directions are an invariant.
//!
//! After a step, a row's maximum is a function of the offsets. Each linear program gives a tangent
//! of it, and the least fixed point of all the tangents is the next guess, as in Newton's method.

mod direction;

use opacert_lp::Affine;
use opacert_numeric::decimal::{simplest, snap};

use self::direction::Direction;
pub use self::direction::Rounding;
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
        let mut directions = Vec::new();
        for cell in [&Cell::new()].into_iter().chain(cells) {
            let forms = forms.iter().take_while(|_| !pair.meter.is_up());
            directions.extend(forms.filter_map(|form| Direction::new(pair, form, cell)));
        }
        Self { pair, directions }
    }

    /// One value for each row, from its position and its direction.
    fn each<T>(&self, value: impl Fn(usize, &Direction) -> T) -> Vec<T> {
        self.directions.iter().enumerate().map(|(row, it)| value(row, it)).collect()
    }

    pub fn invariant(&mut self, rounding: Rounding) -> Vec<Clause> {
        let mut offsets = self.each(|_, it| it.rounded(it.seen, rounding));
        let mut invariant = self.each(|_, it| it.cap);
        for round in (0..ROUNDS).take_while(|_| !self.pair.meter.is_up()) {
            let mut after = self.step(&offsets, Care::Hasty);
            if self.is_invariant(&offsets, &after) && round > 0 {
                after = self.step(&offsets, Care::Thorough);
            }
            let mut next = self.fixed_point(&offsets, &after, rounding, (1 + round) as f64);
            // Tangents of a step that is not concave can send the offsets up and down for ever.
            if round >= FREE_ROUNDS {
                next = self.each(|row, _| next[row].max(offsets[row]));
            }
            if self.is_invariant(&offsets, &after) && round > 0 {
                let is_settled = self.each(|row, it| {
                    let room = 2.0 * rounding.grid * it.spread + SETTLED * (offsets[row] - it.seen);
                    offsets[row] - next[row] <= room
                });
                invariant = offsets;
                if !is_settled.contains(&false) {
                    break;
                }
            }
            offsets = next;
        }
        let (offsets, mut clauses) = (self.lowered(invariant), Vec::new());
        for (Direction { clause, cap, noise, .. }, offset) in self.directions.iter().zip(offsets) {
            if offset < cap - noise {
                let bound = clause[0].clone().shifted(-snap(offset, 0.2 * noise));
                clauses.push([&[bound], &clause[1..]].concat());
            }
        }
        clauses
    }

    fn is_invariant(&self, offsets: &[f64], after: &[f64]) -> bool {
        self.directions.iter().zip(offsets).zip(after).all(|((direction, offset), after)| {
            *after <= offset + direction.error(direction.is_curved()) || *offset >= direction.cap
        })
    }

    /// An invariant with its loose offsets lowered to just above the samples, where no step breaks
    /// that. A step that is not concave can have several fixed points, and Newton's may be too high.
    fn lowered(&mut self, invariant: Vec<f64>) -> Vec<f64> {
        let mut offsets = self.each(|row, Direction { seen, spread, noise, .. }| {
            let low = simplest(seen - noise, seen + 0.1 * spread).to_f64();
            if invariant[row] > seen + LOOSE * spread { low } else { invariant[row] }
        });
        while offsets != invariant && !self.pair.meter.is_up() {
            let holds = [Care::Hasty, Care::Thorough].into_iter().all(|care| {
                let (after, before) = (self.step(&offsets, care), offsets.clone());
                offsets = self.each(|row, it| {
                    if after[row] > before[row] + it.noise { invariant[row] } else { before[row] }
                });
                offsets == before
            });
            if holds {
                return offsets;
            }
        }
        invariant
    }

    /// Each row's maximum after a step from within the offsets.
    fn step(&mut self, offsets: &[f64], care: Care) -> Vec<f64> {
        let facts: Vec<Fact> = self.each(|row, direction| direction.fact(offsets[row]));
        let maximum = |(direction, offset): (&mut Direction, &f64)| {
            if *offset >= direction.cap && care == Care::Thorough || self.pair.meter.is_up() {
                return direction.cap;
            }
            direction.step(self.pair, &facts, offsets, care == Care::Hasty)
        };
        self.directions.iter_mut().zip(offsets).map(maximum).collect()
    }

    /// The least rounded offsets that the tangents allow, by Gauss–Seidel sweeps from below. None
    /// moves more than `trust` times as far beyond the samples as it has come.
    fn fixed_point(&self, last: &[f64], after: &[f64], rounding: Rounding, trust: f64) -> Vec<f64> {
        let limits = self.each(|row, it| {
            let reached = last[row].max(after[row]);
            it.rounded(reached + trust * ((reached - it.seen).max(0.0) + 0.1 * it.spread), rounding)
        });
        let mut offsets = self.each(|_, it| it.rounded(it.first, rounding));
        let tangents = self.directions.iter().flat_map(|direction| &direction.tangents);
        let work = tangents.map(|(tangent, _)| 4 + tangent.weights.len()).sum::<usize>().max(1);
        let (mut spent, mut has_moved) = (0, true);
        while std::mem::take(&mut has_moved) {
            self.pair.meter.spend(1 + work / 16);
            for (row, direction) in self.directions.iter().enumerate() {
                let (need, limit) = (direction.need(row, &offsets, rounding), limits[row]);
                if need > offsets[row] && offsets[row] < limit {
                    let is_endless = spent > SWEEP_WORK;
                    let raised = if is_endless { limit } else { direction.rounded(need, rounding) };
                    (offsets[row], has_moved) = (raised.min(limit), true);
                }
            }
            spent += work;
        }
        offsets
    }
}
