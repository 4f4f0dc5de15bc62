//! Under a horizon, offsets that change with the step. They need no fixed point.

use opacert_lp::{Affine, Row};
use opacert_model::Rational;
use opacert_numeric::decimal::{recognise, simplest};

use super::Style;
use super::pair::{Goal, Pair, Stage};
use crate::maximiser::{Fact, Peak, float_row};
use crate::tuning::{NOISE, VERTEX};

const LONGEST: usize = 500;
/// What is added to the offsets over the whole horizon, as a share of their rows' spreads, and
/// whether a curved step that ends at exactly zero is left there.
const ROOMS: [(f64, bool); 4] = [(0.4, false), (0.05, false), (0.05, true), (0.002, true)];
/// Up to this many rows, each is tested for being needed.
const MOST_PRUNED: usize = 24;

/// A form, and its bound at each step.
pub type Schedule = (Affine, Vec<Rational>);

struct Direction {
    form: Affine,
    row: Row<f64>,
    spread: f64,
    /// Its value at the start, and after a step.
    goals: [Goal; 2],
}

/// Bounds on some of the forms that meet the goals.
pub fn schedules(pair: &Pair, forms: &[Affine], style: Style) -> Option<Vec<Schedule>> {
    let horizon = pair.plant.problem.horizon.filter(|horizon| *horizon <= LONGEST)?;
    let direction = |form: Affine| {
        let row = float_row(&form, 1.0);
        let spread = (pair.samples.highest(&row).1
            + pair.samples.highest(&float_row(&form, -1.0)).1)
            .max(1e-5 * pair.span(&row));
        let goals = [Stage::Start, Stage::Step]
            .map(|stage| pair.goal_for(stage, std::slice::from_ref(&form)));
        Direction { form, row, spread, goals }
    };
    let all: Vec<Direction> = forms.iter().cloned().map(direction).collect();
    let mut kept: Vec<&Direction> = all.iter().collect();
    let (room, mut offsets) =
        ROOMS.into_iter().find_map(|room| Some((room, propagate(pair, &kept, horizon, room)?)))?;
    for index in (0..all.len()).rev().filter(|_| style != Style::Full && all.len() <= MOST_PRUNED) {
        let fewer = [&kept[..index], &kept[index + 1..]].concat();
        if let Some(enough) = propagate(pair, &fewer, horizon, room) {
            (kept, offsets) = (fewer, enough);
        }
    }
    Some(kept.iter().map(|direction| direction.form.clone()).zip(offsets).collect())
}

/// Each direction's offset at each step, if the goals are met throughout.
fn propagate(
    pair: &Pair,
    directions: &[&Direction],
    horizon: usize,
    (room, keeps_zero): (f64, bool),
) -> Option<Vec<Vec<Rational>>> {
    let mut offsets = vec![Vec::new(); directions.len()];
    let mut peaks: Vec<Option<Peak>> = vec![None; directions.len()];
    let mut facts: Vec<Fact> = Vec::new();
    for step in 0..=horizon {
        let mut now: Vec<Fact> = Vec::new();
        for ((direction, offsets), peak) in directions.iter().zip(&mut offsets).zip(&mut peaks) {
            *peak = pair.maximise(
                &direction.goals[step.min(1)],
                &facts,
                f64::NEG_INFINITY,
                peak.as_ref(),
            );
            let room = room * direction.spread / (horizon + 1) as f64;
            let offset = match peak {
                Some(peak) => above(peak, room, keeps_zero, NOISE * pair.span(&direction.row)),
                None => offsets.last().cloned()?,
            };
            now.push(vec![float_row(
                &Affine { constant: -&offset, ..direction.form.clone() },
                -1.0,
            )]);
            offsets.push(offset);
        }
        now.push(vec![Row::equal_to_zero(vec![(pair.plant.step(), 1.0)], -(step as f64))]);
        facts = now;
        let applies =
            |goal: &&Goal| goal.stage == Stage::Now || goal.stage == Stage::Step && step < horizon;
        if pair.meter.is_up()
            || pair.goals.iter().filter(applies).any(|goal| pair.violation(goal, &facts).is_some())
        {
            return None;
        }
    }
    Some(offsets)
}

/// The peak's value if it is exact and short, and otherwise a short number a little above it.
fn above(peak: &Peak, room: f64, keeps_zero: bool, noise: f64) -> Rational {
    let is_exact = |short: &Rational| (short.to_f64() - peak.value).abs() <= noise * VERTEX / NOISE;
    let exact = recognise(peak.value, 10.0 * noise)
        .filter(is_exact)
        .filter(|exact| !peak.curved || keeps_zero && exact.is_zero());
    exact.unwrap_or_else(|| simplest(peak.value + 0.3 * room, peak.value + room))
}
