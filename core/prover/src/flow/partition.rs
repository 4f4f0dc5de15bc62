//! A division of the states into boxes, by a tree of cuts.

use opacert_kernel::flow::{Set, Span};

use super::carrier::Carrier;
use super::numbers::{ends, middle, near};
use super::route::{Fork, Route, Word};

/// A range is not cut if it is less than this share of its size.
const NARROWEST: f64 = 1e-6;
/// A region with no gap counts for this much of one with the widest.
const LEAST_URGENCY: f64 = 0.05;
/// A positive range whose ends differ by this factor is cut at their geometric mean,
const STEEP: f64 = 3.0;
/// as though they differed by no more than this.
const STEEPEST: f64 = 64.0;

pub struct Partition {
    /// The first is the root. A cut has its state, its place, and the first of its two regions.
    regions: Vec<Option<(usize, Span, usize)>>,
}

/// The ranges of the states, and then those of the gaps' sizes.
pub type Bounds = Vec<(f64, f64)>;

/// Where a region is best cut.
#[derive(Clone, Copy)]
pub struct Cut {
    /// Infinite across a mode.
    pub urgency: f64,
    pub state: usize,
    pub range: (f64, f64),
}

impl Partition {
    /// About so many regions that hold some of the sets. Modes are kept apart. The region that is cut
    /// next is wide in a state that enters a term which is not linear, and has a wide gap.
    pub fn around(carrier: &Carrier, sets: &[&Set], count: usize) -> Self {
        Self::by(carrier, sets, count, &|whole, region| best_cut(carrier, whole, region))
    }

    /// The same with the caller's choice of cuts, given the bounds of all the sets and those of a region.
    pub fn by(
        carrier: &Carrier,
        sets: &[&Set],
        count: usize,
        best_cut: &dyn Fn(&Bounds, &Bounds) -> Option<Cut>,
    ) -> Self {
        let boxes: Vec<Bounds> = sets.iter().filter_map(|set| bounds(carrier, set)).collect();
        let mut this = Self { regions: vec![None] };
        let Some(whole) = hull(&boxes) else { return this };
        let mut open = vec![(0, best_cut(&whole, &whole), boxes)];
        loop {
            let urgency = |at: &usize| open[*at].1.map_or(0.0, |cut| cut.urgency);
            let next = (0..open.len()).rev().max_by(|a, b| urgency(a).total_cmp(&urgency(b)));
            let is_due = |at: &usize| urgency(at).is_infinite() || open.len() < count;
            let Some((region, Some(cut), boxes)) =
                next.filter(is_due).map(|at| open.swap_remove(at))
            else {
                return this;
            };
            let (Cut { state, range: (lower, upper), .. }, first) = (cut, this.regions.len());
            let at = match lower > 0.0 && upper > STEEP * lower && !carrier.is_mode(state) {
                true => near((lower.max(upper / STEEPEST) * upper).sqrt(), upper / STEEPEST / 4.0),
                false => middle(near(lower, 0.0).hull(near(upper, 0.0))),
            };
            this.regions[region] = Some((state, at, first));
            this.regions.extend([None, None]);
            let place = ends(at).0;
            for (side, (from, to)) in [(lower, place), (place, upper)].into_iter().enumerate() {
                let part = |own: &Bounds| {
                    let (mut own, (low, high)) = (own.clone(), own[state]);
                    own[state] = snapped(carrier, state, (low.max(from), high.min(to)))?;
                    (if side == 0 { low < place || high <= place } else { high > place })
                        .then_some(own)
                };
                let parts: Vec<Bounds> = boxes.iter().filter_map(part).collect();
                let cut = hull(&parts).and_then(|region| best_cut(&whole, &region));
                open.push((first + side, cut, parts));
            }
        }
    }

    /// A route that cuts the set and leaves its parts open, and the region of each.
    pub fn sort(&self, carrier: &Carrier, set: &Set) -> (Route, Vec<usize>) {
        let (mut route, mut regions) = (Route::new(), Vec::new());
        let mut open = vec![(0, Some(set.clone()))];
        while let Some((region, set)) = open.pop() {
            let is_last = self.regions[region].is_none();
            let Some(set) = set.filter(|set| !(is_last && set.is_empty())) else {
                route.push(Word::Done);
                continue;
            };
            let Some((state, at, first)) = self.regions[region] else {
                route.push(Word::Open(set.into()));
                regions.push(region);
                continue;
            };
            let side = |range: Span| {
                [range.is_at_most(at), at.is_at_most(range)].iter().position(|it| *it)
            };
            let narrowly = || {
                carrier.spend(&set, 6);
                side(set.range_of(state)?)
            };
            match side(set.values()[state].range).or_else(narrowly) {
                Some(side) => open.push((first + side, Some(set))),
                None => {
                    let [below, above] = set.cut(state, at);
                    route.push(Word::Fork(Fork::Cut(state, at)));
                    open.extend([(first + 1, above), (first, below)]);
                }
            }
        }
        (route, regions)
    }
}

/// `None` if the set is empty.
fn bounds(carrier: &Carrier, set: &Set) -> Option<Bounds> {
    let (states, drawn) = (carrier.flow.states, carrier.flow.drawn);
    let gaps = carrier.coordinates().skip(drawn).map(|gap| {
        let (lower, upper) = ends(gap.range_over(set)?);
        Some((0.0, upper.max(-lower)))
    });
    carrier.spend(set, 3 * states);
    (0..states).map(|it| set.range_of(it).map(ends)).chain(gaps).collect()
}

fn best_cut(carrier: &Carrier, whole: &Bounds, region: &Bounds) -> Option<Cut> {
    let (states, drawn) = (carrier.flow.states, carrier.flow.drawn);
    let gaps = region[states..].iter().zip(&whole[states..]).filter(|(_, widest)| widest.1 > 0.0);
    let (sum, count) =
        gaps.fold((0.0, 0), |(sum, count), (own, widest)| (sum + own.1 / widest.1, count + 1));
    let by_gap = LEAST_URGENCY + sum / f64::from(count.max(1));
    let cut = |state: usize| {
        let (lower, upper) = region[state];
        let is_wide = upper - lower > NARROWEST * lower.abs().max(upper.abs());
        (is_wide && (carrier.stepper.is_curved(state) || carrier.is_mode(state))).then_some(())?;
        let copies = whole[..states].iter().skip(state % drawn).step_by(drawn);
        let mut scale = copies.map(|(lower, upper)| upper - lower).fold(0.0, f64::max);
        if whole[state].0 > 0.0 && !carrier.stepper.is_constant(state) {
            // What matters in a positive state is its relative width.
            scale = scale.min(upper);
        }
        let share = (upper - lower) / scale;
        let urgency = if carrier.is_mode(state) { f64::INFINITY } else { share * by_gap };
        Some(Cut { urgency, state, range: (lower, upper) })
    };
    (0..states).filter_map(cut).max_by(|a, b| a.urgency.total_cmp(&b.urgency))
}

fn hull(boxes: &[Bounds]) -> Option<Bounds> {
    let both = |a: Bounds, b: &Bounds| {
        a.iter().zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).collect()
    };
    Some(boxes.iter().fold(boxes.first()?.clone(), both))
}

/// The range, or for a mode that of its values within it.
fn snapped(carrier: &Carrier, state: usize, (lower, upper): (f64, f64)) -> Option<(f64, f64)> {
    let Some(values) = &carrier.flow.variables[state].values else { return Some((lower, upper)) };
    let slack = NARROWEST * lower.abs().max(upper.abs());
    let mut within = values
        .iter()
        .map(|it| it.to_f64())
        .filter(|it| (lower - slack..=upper + slack).contains(it));
    let first = within.next()?;
    Some((first, within.next_back().unwrap_or(first)))
}
