//! Bounds from going back along a trail: each node gives way to one of its rows, or to a mix of two,
//! until only symbols are left. That is back-substitution with optimised slopes (Xu et al.).
//!
//! Any mix is sound. So only tightness rests on the tilts, and on the pass forward that moves them.

use super::node::{Node, ONE, PLACES, Row};
use super::trail::{Tilts, Trail};
use super::value::Unit;
use super::{Span, Value};

/// A node's weight stays below this, so that 2²⁴ products with the numbers of rows can be added up.
const HEAVIEST: u64 = 1 << (PLACES + 16);
/// A lighter node is taken to be anywhere in its range.
const LIGHT: u64 = 1 << (PLACES - 18);
/// So many values of a move are narrowed, since each takes a pass over all the nodes.
pub const MOST_NARROWED: usize = 96;
/// A source counts if its slope is more than the steepest over 2 to this power.
const SLIGHT: u32 = 10;
/// The tilt that gives a node's first row no share.
const STEEPEST: i64 = 64;
/// How far a tilt moves where its row is tighter by the first row's radius: from one move to the next,
const PACE: i64 = 16;
/// and in the passes for a comparison, which has no tilts from an earlier move.
const PACES: [i64; 8] = [40, 32, 24, 20, 16, 12, 10, 8];

/// A node on the way back.
struct Visit<'a> {
    node: &'a Node,
    /// Among all symbols and nodes: its own, and the one from which its sources count.
    places: [usize; 2],
    tilt: usize,
    is_upper: bool,
}

impl Node {
    /// Its first row, and the one that a tilt of that sign leads to on one side.
    fn rows(&self, is_upper: bool, is_positive: bool) -> [Row<'_>; 2] {
        let place = 1 + usize::from(is_positive);
        let plain = self.row(0).expect("a node has a row");
        let upper = is_upper.then(|| self.row(place + 2)).flatten();
        [plain, upper.or_else(|| self.row(place)).unwrap_or(plain)]
    }

    /// Hands its weight on to its sources, and returns the most that the rest can be. Both get twice the places.
    fn substitute(&self, weight: i64, tilt: i8, weights: &mut [i128]) -> i128 {
        let ([plain, tilted], side) = (self.rows(weight > 0, tilt > 0), usize::from(weight > 0));
        // Both shares have the weight's sign.
        let share = weight * i64::from(tilt.unsigned_abs()) / STEEPEST;
        let mix = |a: i64, b: i64| {
            i128::from(weight - share) * i128::from(a) + i128::from(share) * i128::from(b)
        };
        for (source, (a, b)) in
            self.sources.iter().zip(plain.multiples.iter().zip(tilted.multiples))
        {
            weights[*source] += mix(*a, *b);
        }
        mix(plain.ends[side], tilted.ends[side])
    }

    /// Its value by the mix that the tilt gives. The tilt then moves towards the row that is tighter there.
    fn follow(&self, values: &[i64], is_upper: bool, tilt: &mut i8, pace: i64) -> i64 {
        let at = |row: Row| {
            let terms = self.sources.iter().zip(row.multiples);
            let terms = terms.map(|(at, by)| i128::from(*by) * i128::from(values[*at]));
            let sum = (terms.fold(0, i128::wrapping_add) >> PLACES) as i64;
            sum.saturating_add(row.ends[usize::from(is_upper)]).clamp(-16 * ONE, 16 * ONE)
        };
        let [first, tilted] = self.rows(is_upper, *tilt > 0);
        let (plain, sign) = (at(first), if is_upper { 1 } else { -1 });
        if self.row(1).is_none() {
            return plain;
        }
        let (mut gain, mut is_positive) = (sign * (plain - at(tilted)), *tilt > 0);
        if *tilt == 0 && gain <= 0 {
            (gain, is_positive) = (sign * (plain - at(self.rows(is_upper, true)[1])), true);
        }
        let (share, width) = (i64::from(tilt.unsigned_abs()), first.ends[1] - first.ends[0]);
        let step = (2 * pace * gain / width.max(1)).clamp(-2 * pace, 2 * pace);
        *tilt = (share + step).clamp(0, STEEPEST) as i8 * if is_positive { 1 } else { -1 };
        plain - sign * gain * share / STEEPEST
    }
}

impl Trail {
    /// Narrows a value that is traced in the latest move, by the tilts of the one that had its turn a move ago.
    pub fn narrow(&mut self, value: &mut Value) {
        self.turn += 1;
        // With a single source it has a range already, by its own node.
        let slopes = value.traced.as_ref().map_or(&[][..], |it| it.parts().1);
        let slight = slopes.iter().map(|it| it.abs()).max().unwrap_or(0) >> SLIGHT;
        if self.turn > MOST_NARROWED || slopes.iter().filter(|it| it.abs() > slight).count() < 2 {
            return;
        }
        let mut tilts = std::mem::take(&mut self.tilts);
        tilts.resize_with(tilts.len().max(self.turn), Default::default);
        let [below, above] = &mut tilts[self.turn - 1];
        self.trim(value, false, below, PACE);
        self.trim(value, true, above, PACE);
        self.tilts = tilts;
    }

    /// Narrows it at the end that is nearer to zero, until it is clear of that.
    pub fn clear(&self, value: &mut Value) {
        let (is_upper, mut tilts) = (!value.range.middle().is_at_least_zero(), Tilts::default());
        for pace in PACES {
            if value.range.meet(Span::ZERO).is_some() {
                self.trim(value, is_upper, &mut tilts, pace);
            }
        }
    }

    fn trim(&self, value: &mut Value, is_upper: bool, tilts: &mut Tilts, pace: i64) {
        let Some((traced, unit)) =
            value.traced.as_ref().and_then(|it| Some((it, Unit::of(value.range)?)))
        else {
            return;
        };
        let (sign, weight) = if is_upper { (Span::ONE, ONE) } else { (-Span::ONE, -ONE) };
        if let Some(most) = self.ceiling(&Node::of(&unit, traced), weight, tilts, pace) {
            let scaled = sign * Span::point(most, -2 * PLACES).hull(-Span::ONE);
            value.narrow(unit.middle + unit.radius * scaled);
        }
    }

    /// An upper bound on a node times a weight, with twice the places. Its sources are the latest
    /// move's nodes. `None` if some weight gets too heavy.
    fn ceiling(
        &self,
        target: &Node,
        weight: i64,
        Tilts(tilts): &mut Tilts,
        pace: i64,
    ) -> Option<i128> {
        let symbols = self.stages.first()?.symbols;
        let sizes = self.stages.iter().map(|it| it.nodes.len());
        tilts.resize(tilts.len().max(sizes.clone().max()? * self.length), 0);
        let mut weights = vec![0; symbols + sizes.sum::<usize>()];
        let mut first = weights.len() - self.stages.last()?.nodes.len();
        let mut most = target.substitute(weight, 0, &mut weights[first..]);
        let mut visits = Vec::with_capacity(weights.len());
        for (age, (at, stage)) in self.stages.iter().enumerate().rev().enumerate() {
            let before = at.checked_sub(1).map_or(0, |it| first - self.stages[it].nodes.len());
            for (own, node) in stage.nodes.iter().enumerate().rev() {
                let whole = weights[first + own];
                let weight = i64::try_from(whole >> PLACES).ok()?;
                if weight.unsigned_abs() < LIGHT {
                    most += whole.abs();
                    continue;
                }
                (weight.unsigned_abs() < HEAVIEST).then_some(())?;
                let (node, from) = match stage.origins.get(own) {
                    Some(origin) => (if at == 0 { origin } else { node }, before),
                    None => (node, first),
                };
                let tilt = own * self.length + age;
                // The weight was rounded by less than one unit, and the node is at most 1 in size.
                most +=
                    node.substitute(weight, tilts[tilt], &mut weights[from..]) + i128::from(ONE);
                visits.push(Visit {
                    node,
                    places: [first + own, from],
                    tilt,
                    is_upper: weight > 0,
                });
            }
            first = before;
        }

        let mut values = vec![0; weights.len()];
        for (value, weight) in values.iter_mut().zip(&weights[..symbols]) {
            (*value, most) = (ONE * weight.signum() as i64, most + weight.abs());
        }
        for Visit { node, places: [own, from], tilt, is_upper } in visits.into_iter().rev() {
            values[own] = node.follow(&values[from..], is_upper, &mut tilts[tilt], pace);
        }
        Some(most)
    }
}
