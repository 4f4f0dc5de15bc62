//! One row of a template, and the offset that a step asks of it.

use opacert_lp::{Affine, Row};
use opacert_numeric::decimal::{recognise, recognise_within};
use opacert_plant::extent;

use crate::invariant::goals::Goal;
use crate::invariant::pair::{Clause, Pair, Stage, as_fact};
use crate::maximiser::{Fact, Peak};
use crate::numbers::power_of_ten_below;
use crate::tuning::{CURVED_START, LEAST_SPREAD, NOISE, VERTEX};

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

pub struct Direction {
    /// The form, and then those of the cell in which alone it is bounded.
    pub clause: Clause,
    rows: Fact,
    after_a_step: Goal,
    /// Its maximum at the start, over the samples, and over all states.
    pub first: f64,
    pub seen: f64,
    pub cap: f64,
    /// How far it has been seen to move.
    pub spread: f64,
    pub noise: f64,
    /// Of its maximum after a step, over all the offsets; and whether that step was curved.
    pub tangents: Vec<(Row, bool)>,
    last_peak: Option<Peak>,
}

/// An offset that has hardly moved yet is measured by the one that has moved most. Far along a
/// chain its bound would otherwise drown in rounding noise.
fn least_spread(pair: &Pair, row: &Row) -> f64 {
    let offsets = pair.plant.decoy_states();
    let is_of_offsets = row.columns().all(|variable| offsets.contains(&variable));
    let share = |offset| pair.samples.spread(offset) / pair.plant.width(offset);
    let most = if is_of_offsets { offsets.map(share).fold(0.0, f64::max) } else { 0.0 };
    pair.span(row) * (QUIET * most).max(LEAST_SPREAD)
}

impl Direction {
    /// `None` if no bound on the form can say more than the ranges and the cell do.
    pub fn new(pair: &Pair, form: &Affine, cell: &Clause) -> Option<Self> {
        let (clause, row) = ([std::slice::from_ref(form), cell].concat(), form.row());
        let (noise, depth) = (NOISE * pair.span(&row), pair.excess(&as_fact(cell)));
        let (floor, cap) = row.range_over(&pair.domain(Stage::Now).ranges);
        let inside = || pair.samples.points.iter().filter(|point| depth(point) > NOISE);
        let (least, seen) = extent(inside().map(|point| row.value_at(point)));
        let (least, seen) = (least.min(cap), seen.max(floor));
        pair.meter.spend(pair.samples.points.len() / 8);
        let is_across = |side: &Affine| {
            side.weights.keys().eq(form.weights.keys()) && side.weights != form.weights
        };
        if seen >= cap - noise || cell.iter().any(is_across) {
            return None;
        }
        let [at_the_start, after_a_step] = [Stage::Start, Stage::Step].map(|stage| {
            let mut goal = pair.goal_for(stage, &clause);
            goal.objective.positive = goal.objective.parts.split_off(1);
            goal
        });
        let found = pair.maximise(&at_the_start, &[], None).map_or(floor, |peak| {
            let is_rough = peak.curved && recognise(peak.value, 0.1 * noise).is_none();
            if is_rough { peak.value + CURVED_START * (seen - least) } else { peak.value }
        });
        let starts = inside().filter(|it| pair.samples.is_start(it)).map(|it| row.value_at(it));
        let first = starts.filter(|value| *value > found + noise).fold(found, f64::max);
        Some(Self {
            spread: (seen - least).max(least_spread(pair, &row)),
            seen: seen.max(first),
            rows: as_fact(&clause),
            clause,
            after_a_step,
            first,
            cap,
            noise,
            tangents: Vec::new(),
            last_peak: None,
        })
    }

    /// What it says with this offset.
    pub fn fact(&self, offset: f64) -> Fact {
        let mut rows = if offset < self.cap { self.rows.clone() } else { Fact::new() };
        rows.iter_mut().take(1).for_each(|row| row.constant = -offset);
        rows
    }

    /// Its maximum after a step from the facts, which have these offsets. Notes the tangent.
    /// In haste it only climbs from its last peak, and may well miss the highest point.
    pub fn step(&mut self, pair: &Pair, facts: &[Fact], offsets: &[f64], is_hasty: bool) -> f64 {
        let (goal, last) = (&self.after_a_step, self.last_peak.as_ref());
        let hasty = last.filter(|_| is_hasty).and_then(|last| {
            pair.maximiser(goal, facts).maximise(f64::NEG_INFINITY, [last.point.clone()], true)
        });
        self.last_peak = hasty.or_else(|| pair.maximise(goal, facts, last));
        let (value, slopes, curved) = match &self.last_peak {
            Some(peak) => (peak.value, peak.duals.clone(), peak.curved),
            None => (self.first, Vec::new(), false),
        };
        // Where the maximum is not concave in the offsets, an earlier tangent can lie below it.
        let least = value - 0.1 * self.error(curved);
        self.tangents.retain(|(tangent, _)| tangent.value_at(offsets) >= least);
        let slopes = Row::at_least_zero(slopes, 0.0);
        self.tangents.push((slopes.shifted(value - slopes.value_at(offsets)), curved));
        value
    }

    /// How far off a maximum may be. One over affine pieces is a vertex, and all but exact.
    pub fn error(&self, curved: bool) -> f64 {
        if curved { self.noise } else { self.noise * VERTEX / NOISE }
    }

    pub fn is_curved(&self) -> bool {
        self.tangents.last().is_none_or(|(_, curved)| *curved)
    }

    /// The value itself if it is a short number, and otherwise the next one up on a grid.
    pub fn rounded(&self, value: f64, rounding: Rounding) -> f64 {
        let grid = power_of_ten_below(rounding.grid * self.spread);
        let leeway = if value == self.first { 0.0 } else { 1e-3 * grid }.max(0.1 * self.noise);
        let error = 0.1 * self.error(self.is_curved() || value == self.first);
        match recognise_within(value, leeway, error) {
            _ if value >= self.cap => self.cap,
            Some(_) => value,
            None => (value / grid).ceil() * grid,
        }
    }

    /// The offset that its tangents ask for, given the others. A curved step is left some room.
    pub fn need(&self, index: usize, offsets: &[f64], rounding: Rounding) -> f64 {
        let own = offsets[index];
        let need = |(tangent, curved): &(Row, bool)| {
            let (after, keeps) = (tangent.value_at(offsets), tangent.weight(index));
            let with_room = |room: f64| match after + room - own {
                lack if lack <= 0.1 * self.error(*curved) => own,
                lack if keeps < 1.0 - NOISE => own + lack / (1.0 - keeps),
                _ => f64::INFINITY,
            };
            let bare = with_room(0.0);
            if rounding.keeps_zero && (!curved || bare <= self.first + self.noise) {
                return bare;
            }
            // Zero is kept where it will do: that is how a monotone system keeps its order.
            let roomy = with_room(rounding.room * self.spread * (1.0 - keeps).max(0.0));
            if bare <= 0.1 * self.noise && rounding.keeps_zero { roomy.min(0.0) } else { roomy }
        };
        self.tangents.iter().map(need).fold(f64::INFINITY, f64::min)
    }
}
