//! A division of the states into boxes, by a tree of cuts.

use opacert_kernel::flow::{Face, Set, Span};

use super::carrier::Carrier;
use super::enclose::middle;
use super::numbers::{ends, width};
use super::route::{Fork, Route, Word};

/// A region is not cut across a state in which it is no more than this many times as wide as its sets are.
const NARROWEST: f64 = 1e-6;

pub struct Partition {
    /// The first is the root. A cut has its state, its place, and the first of its two regions.
    regions: Vec<Option<(usize, Span, usize)>>,
}

/// The ranges of the states, in floats.
type Bounds = Vec<(f64, f64)>;

impl Partition {
    /// About so many regions that hold some of the sets. Modes are kept apart, and the widest region is
    /// cut next, across a state that enters a term which is not linear.
    pub fn around(carrier: &Carrier, sets: &[&Set], count: usize) -> Self {
        let (states, drawn) = (carrier.flow.states, carrier.flow.drawn);
        let bounds = |set: &&Set| {
            let gap = |state: usize| {
                let others = vec![(Span::ONE, state - drawn)];
                let (lower, upper) =
                    ends(Face { state, others, range: Span::ZERO }.range_over(set)?);
                Some((0.0, upper.max(-lower)))
            };
            carrier.spend(set, 3 * states);
            (0..states)
                .map(|it| set.range_of(it).map(ends))
                .chain((drawn..states).map(gap))
                .collect()
        };
        let boxes: Vec<Bounds> = sets.iter().filter_map(bounds).collect();
        let mut this = Self { regions: vec![None] };
        let Some(whole) = hull(&boxes) else { return this };
        let scale = |state: usize| {
            let own = state % carrier.flow.drawn;
            let copies = whole[..states].iter().skip(own).step_by(carrier.flow.drawn);
            copies.map(|(lower, upper)| upper - lower).fold(0.0, f64::max)
        };
        let widest = |boxes: &[Bounds]| {
            let around = hull(boxes)?;
            let gaps = around[states..].iter().zip(&whole[states..]).filter(|it| it.1.1 > 0.0);
            let gaps: Vec<f64> = gaps.map(|(own, most)| own.1 / most.1).collect();
            let urgency =
                if gaps.is_empty() { 1.0 } else { gaps.iter().sum::<f64>() / gaps.len() as f64 };
            let urgency = (urgency + 0.05).powf(super::knob("URGENCY", 1.0));
            let shares =
                around[..states].iter().enumerate().filter_map(|(state, (lower, upper))| {
                    let is_wide = upper - lower > NARROWEST * lower.abs().max(upper.abs());
                    let share = match carrier.is_mode(state) {
                        true => f64::INFINITY,
                        false if carrier.is_curved[state] => (upper - lower) / if whole[state].0 > 0.0 && !carrier.stepper.is_constant(state) { scale(state).min(super::knob("LOG", 1.0) * upper) } else { scale(state) },
                        false => return None,
                    };
                    // The secret run's states come first: cutting one mostly narrows its twin too.
                    let share = if state < carrier.flow.drawn {
                        share
                    } else {
                        share / super::knob("TWIN", 2.0)
                    };
                    let share = if carrier.stepper.is_constant(state) {
                        share * super::knob("CONST", 1.0)
                    } else {
                        share
                    };
                    is_wide.then_some((share * urgency, state, (*lower, *upper)))
                });
            shares.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut open = vec![(0, widest(&boxes), boxes)];
        loop {
            let share = |at: &usize| open[*at].1.map_or(0.0, |it| it.0);
            let next = (0..open.len()).rev().max_by(|a, b| share(a).total_cmp(&share(b)));
            let is_due =
                |at: &usize| share(at).is_infinite() || share(at) > 0.0 && open.len() < count;
            let Some((region, Some((_, state, (lower, upper))), boxes)) =
                next.filter(is_due).map(|at| open.swap_remove(at))
            else {
                return this;
            };
            let range = super::numbers::near(lower, 0.0).hull(super::numbers::near(upper, 0.0));
            // A range over orders of magnitude is cut nearer its small end.
            let is_steep = lower > 0.0 && upper > super::knob("STEEP", 3.0) * lower && !carrier.is_mode(state);
            let at = if is_steep { super::numbers::near((lower.max(upper / 64.0) * upper).sqrt(), upper / 256.0) } else { middle(range) };
            let (place, first) = (ends(at).0, this.regions.len());
            this.regions[region] = Some((state, at, first));
            this.regions.extend([None, None]);
            for (side, (from, to)) in [(lower, place), (place, upper)].into_iter().enumerate() {
                let part = |own: &Bounds| {
                    let (mut own, (low, high)) = (own.clone(), own[state]);
                    own[state] = snapped(carrier, state, (low.max(from), high.min(to)))?;
                    (if side == 0 { low < place || high <= place } else { high > place })
                        .then_some(own)
                };
                let parts: Vec<Bounds> = boxes.iter().filter_map(part).collect();
                open.push((first + side, widest(&parts), parts));
            }
        }
    }

    /// A route that cuts the set and leaves its parts open, and the region of each.
    pub fn sort(&self, carrier: &Carrier, set: &Set) -> (Route, Vec<usize>) {
        let (mut route, mut regions, mut open) =
            (Route::new(), Vec::new(), vec![(0, Some(set.clone()))]);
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
                (range.is_at_most(at) || at.is_at_most(range))
                    .then(|| usize::from(!range.is_at_most(at)))
            };
            let narrow = || {
                carrier.spend(&set, 6);
                let range = set.range_of(state)?;
                // A sliver is not worth a part of its own.
                let (below, above) = (width(range.lower().hull(at)), width(at.hull(range.upper())));
                let is_sliver = below.min(above) < super::knob("SLIVER", 0.0) * (below + above);
                side(range).or(is_sliver.then_some(usize::from(above > below)))
            };
            match side(set.values()[state].range).or_else(narrow) {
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
        .filter(|it| (lower - slack..upper + slack).contains(it) || *it == upper);
    let first = within.next()?;
    Some((first, within.next_back().unwrap_or(first)))
}
