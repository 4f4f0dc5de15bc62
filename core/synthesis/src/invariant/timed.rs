//! Under a horizon, offsets that change with the step. They need no fixed point.

use opacert_lp::{Affine, Row};
use opacert_model::Rational;
use opacert_numeric::decimal::{recognise_within, simplest};
use opacert_plant::extent;

use super::pair::{Pair, Stage};
use super::style::Style;
use crate::maximiser::{Fact, Peak};
use crate::tuning::{LEAST_SPREAD, NOISE, VERTEX};

const LONGEST: usize = 500;
/// What is added to the offsets over the whole horizon, as a share of their rows' spreads, and
/// whether a curved step that ends at exactly zero is left there.
const ROOMS: [(f64, bool); 4] = [(0.4, false), (0.05, false), (0.05, true), (0.002, true)];
/// Up to this many rows, each is tested for being needed.
const MOST_PRUNED: usize = 24;

/// A form, and its bound at each step.
pub type Schedule = (Affine, Vec<Rational>);

/// Bounds on some of the forms that meet the goals.
pub fn schedules(pair: &Pair, forms: &[Affine], style: Style) -> Option<Vec<Schedule>> {
    let horizon = pair.plant.problem.horizon.filter(|horizon| *horizon <= LONGEST)?;
    let spread = |row: Row| {
        let (least, most) = extent(pair.samples.points.iter().map(|point| row.value_at(point)));
        (most - least).max(LEAST_SPREAD * pair.span(&row))
    };
    let mut kept: Vec<_> = forms.iter().map(|form| (form, spread(form.row()))).collect();
    let (room, mut found) =
        ROOMS.into_iter().find_map(|room| Some((room, propagate(pair, &kept, horizon, room)?)))?;
    for index in
        (0..forms.len()).rev().filter(|_| style != Style::Full && forms.len() <= MOST_PRUNED)
    {
        let fewer = [&kept[..index], &kept[index + 1..]].concat();
        if let Some(enough) = propagate(pair, &fewer, horizon, room) {
            (kept, found) = (fewer, enough);
        }
    }
    Some(found)
}

/// The schedules of forms with these spreads, if they meet the goals throughout.
fn propagate(
    pair: &Pair,
    forms: &[(&Affine, f64)],
    horizon: usize,
    (room, keeps_zero): (f64, bool),
) -> Option<Vec<Schedule>> {
    let mut found: Vec<Schedule> = forms.iter().map(|&(it, _)| (it.clone(), Vec::new())).collect();
    let (mut peaks, mut facts) = (vec![None::<Peak>; forms.len()], Vec::<Fact>::new());
    for step in 0..=horizon {
        let (stage, mut now) = (if step == 0 { Stage::Start } else { Stage::Step }, Vec::new());
        for (((form, offsets), peak), (_, spread)) in found.iter_mut().zip(&mut peaks).zip(forms) {
            let goal = pair.goal_for(stage, std::slice::from_ref(form));
            *peak = pair.maximise(&goal, &facts, peak.as_ref());
            let room = room * spread / (horizon + 1) as f64;
            let bound =
                peak.as_ref().map(|peak| above(peak, room, keeps_zero, goal.objective.scale));
            let offset = bound.or(offsets.last().cloned())?;
            now.push(vec![form.row().shifted(-offset.to_f64())]);
            offsets.push(offset);
        }
        now.push(vec![Row::equal_to_zero(vec![(pair.plant.step(), 1.0)], -(step as f64))]);
        facts = now;
        let mut goals =
            pair.later_goals().filter(|goal| goal.stage == Stage::Now || step < horizon);
        if pair.meter.is_up() || goals.any(|goal| pair.violation(goal, &facts).is_some()) {
            return None;
        }
    }
    Some(found)
}

/// The peak's value if it is exact and short, and otherwise a short number a little above it.
fn above(peak: &Peak, room: f64, keeps_zero: bool, span: f64) -> Rational {
    recognise_within(peak.value, 10.0 * NOISE * span, VERTEX * span)
        .filter(|exact| !peak.curved || keeps_zero && exact.is_zero())
        .unwrap_or_else(|| simplest(peak.value + 0.3 * room, peak.value + room))
}
