//! The least bounds on given directions, rounded as coarsely as the goals allow.

use opacert_lp::Affine;

use super::barrier::Barrier;
use super::cells::{Cell, cells};
use super::directions;
use super::method::{BarrierSearch, first_missed};
use super::pair::{Clause, Pair};
use super::rates::rates;
use super::style::Style;
use super::template::{Rounding, Template};
use super::timed::schedules;
use crate::toolbox::Failure;

/// The rounding of a template that is tried first, one for a narrow miss, and those for a success.
const USUAL: Rounding = Rounding { grid: 3e-3, room: 3e-4, keeps_zero: true };
const FINE: Rounding = Rounding { grid: 1e-5, room: 1e-6, keeps_zero: true };
const COARSE: [Rounding; 2] = [
    Rounding { grid: 0.1, room: 0.02, keeps_zero: true },
    Rounding { grid: 0.02, room: 3e-3, keeps_zero: true },
];
const ROOMY: [Rounding; 4] = [
    Rounding { grid: 0.1, room: 0.3, keeps_zero: false },
    Rounding { grid: 0.03, room: 0.1, keeps_zero: false },
    Rounding { grid: 0.01, room: 0.02, keeps_zero: false },
    Rounding { keeps_zero: false, ..USUAL },
];
/// A miss is narrow if the offsets exceed those of the samples by at most this share of their spreads.
const NARROW: f64 = 0.3;

/// Bounds for all time on the given directions, or else bounds for each step.
pub fn bounds(
    search: &mut BarrierSearch,
    directions: fn(&Pair) -> Vec<Affine>,
) -> Result<Barrier, Failure> {
    let (forms, style) = (directions(search.pair), search.style);
    if forms.len() <= search.most_rows {
        return Err(Failure::Stuck);
    }
    search.most_rows = forms.len();
    match by_template(search.pair, &forms, &[], style) {
        Ok(clauses) => return Ok(clauses.into()),
        Err(clauses) => search.weak = clauses,
    }
    let schedules = schedules(search.pair, &forms, style).ok_or(Failure::Stuck)?;
    Ok(Barrier { schedules, ..Barrier::default() })
}

pub fn bounds_per_cell(search: &mut BarrierSearch) -> Result<Barrier, Failure> {
    let cells = cells(search.pair);
    if cells.is_empty() {
        return Err(Failure::Stuck);
    }
    within_cells(search, &directions::of_the_states(search.pair), &cells)
}

/// Which decoy is lost, or when a moment has come, tells how much of a budget is spent.
pub fn bounds_on_rates(search: &mut BarrierSearch) -> Result<Barrier, Failure> {
    let pair = &*search.pair;
    let rates = if pair.plant.is_lopsided { rates(pair) } else { Vec::new() };
    if rates.is_empty() {
        return Err(Failure::Stuck);
    }
    let (forms, cells) = ([directions::of_the_states(pair), rates].concat(), cells(pair));
    within_cells(search, &forms, &cells)
}

fn within_cells(
    search: &mut BarrierSearch,
    forms: &[Affine],
    cells: &[Cell],
) -> Result<Barrier, Failure> {
    match by_template(search.pair, forms, cells, search.style) {
        Ok(clauses) => return Ok(clauses.into()),
        Err(weak) => search.weak.extend(weak),
    }
    Err(Failure::Stuck)
}

/// An invariant in these directions that meets the goals, or else one that does not.
fn by_template(
    pair: &Pair,
    forms: &[Affine],
    cells: &[Cell],
    style: Style,
) -> Result<Vec<Clause>, Vec<Clause>> {
    let mut template = Template::new(pair, forms, cells);
    let mut attempt = |rounding| {
        let clauses = template.invariant(rounding);
        (first_missed(pair, &clauses), clauses)
    };
    let (missed, usual) = attempt(USUAL);
    let mut meeting = |roundings: &[Rounding]| {
        roundings.iter().map(|it| attempt(*it)).find(|(missed, _)| missed.is_none()).map(|it| it.1)
    };
    let Some((_, peak)) = missed else {
        return Ok(meeting(if style == Style::Roomy { &ROOMY } else { &COARSE }).unwrap_or(usual));
    };
    let is_near = |&at: &usize| {
        let ((least, most), room) = (pair.samples.extent[at], NARROW * pair.samples.spread(at));
        (least - room..=most + room).contains(&peak.point[at])
    };
    let [offsets, _] = pair.blocks();
    let is_narrow = !offsets.is_empty() && offsets.iter().all(is_near);
    meeting(if is_narrow { &[FINE] } else { &[] }).ok_or(usual)
}
