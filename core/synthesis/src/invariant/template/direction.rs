//! One row of a template, and the offset that a step asks of it.

use opacert_lp::{Affine, Row};
use opacert_numeric::decimal::recognise;

use crate::invariant::cells::Cell;
use crate::invariant::pair::{Goal, Pair, Stage, as_fact};
use crate::maximiser::{Fact, Peak, float_row};
use crate::numbers::power_of_ten_below;
use crate::tuning::{CURVED_START, NOISE, VERTEX};

/// The least spread of an offset, as a share of the largest.
const QUIET: f64 = 0.05;

/// In shares of a row's spread.
#[derive(Clone, Copy)]
pub struct Rounding {
    /// About the last digit of its offset.
    pub grid: f64,
    /// What is added to its offset.
    pub room: f64,
    /// No room is left for an affine step, nor where zero or the start's offset will do.
    pub keeps_zero: bool,
}

pub struct Tangent {
    pub constant: f64,
    pub slopes: Vec<(usize, f64)>,
    pub curved: bool,
}

impl Tangent {
    pub fn at(&self, offsets: &[f64]) -> f64 {
        self.slopes.iter().fold(self.constant, |sum, (row, slope)| sum + slope * offsets[*row])
    }
}

pub struct Direction {
    pub form: Affine,
    pub row: Row<f64>,
    /// It is bounded only here, and the rows that say that a point is elsewhere.
    pub cell: Cell,
    pub elsewhere: Fact,
    pub after_a_step: Goal,
    /// Its maximum at the start, over the samples, and over all states.
    pub first: f64,
    pub seen: f64,
    pub cap: f64,
    /// How far it has been seen to move.
    pub spread: f64,
    pub noise: f64,
    pub tangents: Vec<Tangent>,
    pub last_peak: Option<Peak>,
}

/// An offset that has hardly moved yet is measured by the one that has moved most. Far along a
/// chain its bound would otherwise drown in rounding noise.
fn least_spread(pair: &Pair, row: &Row<f64>) -> f64 {
    let offsets = pair.plant.decoy_states();
    let is_of_offsets = row.weights.iter().all(|(variable, _)| offsets.contains(variable));
    let shares = offsets
        .filter(|_| is_of_offsets)
        .map(|offset| pair.samples.spread(offset) / pair.plant.width(offset));
    pair.span(row) * (QUIET * shares.fold(0.0, f64::max)).max(1e-5)
}

impl Direction {
    pub fn new(pair: &Pair, form: Affine, cell: &Cell) -> Option<Self> {
        let (row, elsewhere) = (float_row(&form, 1.0), as_fact(cell));
        let noise = NOISE * pair.span(&row);
        let ranges = &pair.domain(Stage::Now).ranges;
        let end = |pick: fn(f64, f64) -> f64| -> f64 {
            row.weights
                .iter()
                .map(|(variable, weight)| {
                    pick(weight * ranges[*variable].0, weight * ranges[*variable].1)
                })
                .sum()
        };
        let (floor, cap) = (end(f64::min), end(f64::max));
        let edges: Vec<f64> = elsewhere.iter().map(|row| -NOISE * pair.span(row)).collect();
        let is_inside = |point: &&Vec<f64>| {
            elsewhere.iter().zip(&edges).all(|(row, edge)| row.value_at(point) < *edge)
        };
        let inside = pair.samples.points.iter().filter(is_inside);
        let values = inside.map(|point| row.value_at(point));
        let (least, seen) =
            values.fold((cap, floor), |(least, most), value| (least.min(value), most.max(value)));
        pair.meter.spend(pair.samples.points.len() / 8);
        if seen >= cap - noise
            || cell.iter().any(|side| {
                side.weights.keys().eq(form.weights.keys()) && side.weights != form.weights
            })
        {
            return None;
        }
        let at_the_start = pair.maximise(
            &pair.goal_within(Stage::Start, &form, cell),
            &[],
            f64::NEG_INFINITY,
            None,
        );
        let found = at_the_start.map_or(floor, |peak| match recognise(peak.value, 0.1 * noise) {
            None if peak.curved => peak.value + CURVED_START * (seen - least),
            _ => peak.value,
        });
        let first = pair
            .samples
            .starts()
            .filter(is_inside)
            .map(|start| row.value_at(start))
            .filter(|value| *value > found + noise)
            .fold(found, f64::max);
        Some(Self {
            after_a_step: pair.goal_within(Stage::Step, &form, cell),
            cell: cell.clone(),
            elsewhere,
            spread: (seen - least).max(least_spread(pair, &row)),
            seen: seen.max(first),
            form,
            row,
            first,
            cap,
            noise,
            tangents: Vec::new(),
            last_peak: None,
        })
    }

    /// How far off a maximum may be. One over affine pieces is a vertex, and all but exact.
    pub fn error(&self, curved: bool) -> f64 {
        if curved { self.noise } else { self.noise * VERTEX / NOISE }
    }

    pub fn is_curved(&self) -> bool {
        self.tangents.last().is_none_or(|tangent| tangent.curved)
    }

    /// The value itself if it is a short number, and otherwise the next one up on a grid.
    pub fn rounded(&self, value: f64, rounding: Rounding) -> f64 {
        let grid = power_of_ten_below(rounding.grid * self.spread);
        let leeway = if value == self.first { 0.0 } else { 1e-3 * grid };
        let is_short = || {
            recognise(value, leeway.max(0.1 * self.noise)).is_some_and(|short| {
                (short.to_f64() - value).abs()
                    <= 0.1 * self.error(self.is_curved() || value == self.first)
            })
        };
        if value >= self.cap {
            self.cap
        } else if is_short() {
            value
        } else {
            (value / grid).ceil() * grid
        }
    }

    /// The offset that its tangents ask for, given the others. A curved step is left some room.
    pub fn need(&self, index: usize, offsets: &[f64], rounding: Rounding) -> f64 {
        let own = offsets[index];
        let need = |tangent: &Tangent| {
            let (after, keeps) = (
                tangent.at(offsets),
                tangent.slopes.iter().find(|(row, _)| *row == index).map_or(0.0, |slope| slope.1),
            );
            let with_room = |room: f64| match after + room - own {
                lack if lack <= 0.1 * self.error(tangent.curved) => own,
                lack if keeps < 1.0 - NOISE => own + lack / (1.0 - keeps),
                _ => f64::INFINITY,
            };
            let bare = with_room(0.0);
            if rounding.keeps_zero && (!tangent.curved || bare <= self.first + self.noise) {
                return bare;
            }
            // Zero is kept where it will do: that is how a monotone system keeps its order.
            let roomy = with_room(rounding.room * self.spread * (1.0 - keeps).max(0.0));
            if bare <= 0.1 * self.noise && rounding.keeps_zero { roomy.min(0.0) } else { roomy }
        };
        self.tangents.iter().map(need).fold(f64::INFINITY, f64::min)
    }
}
