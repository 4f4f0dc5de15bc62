//! Lines that enclose a smooth function, or its derivative, over a range.
//!
//! The range is covered by a few cells of a binary grid. What is known about a cell comes from the
//! model's enclosures, and is remembered, since those are slow.

use std::cell::RefCell;

use opacert_model::{Function, Interval, Limits};
use rustc_hash::FxHashMap;

use super::Span;
use super::span::BITS;

/// A cell is no narrower than the size of its numbers over 2 to this power,
const FINEST: i32 = 22;
/// unless it is halved, at most so often, to get clear of a pole or a root.
const HALVINGS: i32 = 30;
const MOST_PIECES: usize = 256;
const MOST_REMEMBERED: usize = 1 << 17;

/// A function and its first two derivatives.
#[derive(Clone, Copy)]
struct Cell {
    middle: Span,
    at_middle: [Option<Span>; 2],
    all_over: [Option<Span>; 3],
}

type Known = FxHashMap<(i64, i32), Cell>;

/// A function that is defined on all of a range.
pub(super) struct Curve {
    /// The cells, each with its part of the range.
    pieces: Vec<(Span, Cell)>,
}

/// A function of y is in `slope`·y + `offset`, and in `range`.
pub(super) struct Line {
    pub slope: Span,
    pub offset: Span,
    pub range: Span,
}

impl Curve {
    /// `None` unless the function is shown to be defined on the range.
    pub fn over(function: &Function, range: Span) -> Option<Self> {
        thread_local! {
            static KNOWN: RefCell<FxHashMap<Function, Known>> = RefCell::default();
        }
        let (lower, upper, exponent) = range.parts();
        let finer = ((upper - lower).max(1).ilog2() as i32 - 2).max(BITS - FINEST);
        let (first, last) = (lower >> finer, (upper - 1) >> finer);
        let mut curve = Self { pieces: Vec::new() };
        KNOWN.with_borrow_mut(|all| {
            let known = all.entry(function.clone()).or_default();
            if known.len() > MOST_REMEMBERED {
                known.clear();
            }
            // Zero has the least exponent, and a cell that narrow has no enclosures.
            let level = if range == Span::ZERO { -BITS } else { exponent + finer };
            (first..=last.max(first))
                .try_for_each(|index| curve.cover(function, known, range, (index, level), HALVINGS))
        })?;
        Some(curve)
    }

    fn cover(
        &mut self,
        function: &Function,
        known: &mut Known,
        range: Span,
        (index, level): (i64, i32),
        halvings: i32,
    ) -> Option<()> {
        let whole = Span::new(index.into(), i128::from(index) + 1, level);
        let Some(part) = whole.meet(range) else { return Some(()) };
        (self.pieces.len() < MOST_PIECES).then_some(())?;
        let cell = *known.entry((index, level)).or_insert_with(|| Cell::of(function, whole));
        if cell.all_over[2].is_some()
            || halvings == 0
            || part == Span::ZERO && cell.all_over[0].is_some()
        {
            self.pieces.push((part, cell));
            return cell.all_over[0].map(drop);
        }
        (0..2).try_for_each(|half| {
            self.cover(function, known, range, (2 * index + half, level - 1), halvings - 1)
        })
    }

    /// A line for the function, or with an `order` of 1 for its derivative.
    pub fn line(&self, order: usize) -> Option<Line> {
        let (mut rise, mut run) = (Span::ZERO, Span::ZERO);
        for (part, cell) in &self.pieces {
            let width = part.upper() - part.lower();
            (rise, run) = (rise + cell.slope(order) * width, run + width);
        }
        let slope = rise.roughly_over(run);
        // Only the first and the last cell may reach beyond the range.
        let ranges = self.pieces.iter().enumerate().map(|(at, (part, cell))| {
            let is_outer = at == 0 || at + 1 == self.pieces.len();
            if is_outer { cell.above(order, Span::ZERO, *part) } else { cell.all_over[order] }
        });
        Some(Line { slope, offset: self.offset(order, slope)?, range: hull(ranges)? })
    }

    /// The slopes and offsets of lines that are close near the ends.
    pub fn outer_lines(&self, order: usize) -> impl Iterator<Item = (Span, Span)> {
        let ends = self.pieces.first().into_iter().chain(self.pieces.last());
        let slopes = ends.map(move |(_, cell)| cell.slope(order).middle());
        slopes.filter_map(move |slope| Some((slope, self.offset(order, slope)?)))
    }

    fn offset(&self, order: usize, slope: Span) -> Option<Span> {
        hull(self.pieces.iter().map(|(part, cell)| cell.above(order, slope, *part)))
    }

    /// A bend c and a place m such that the same is in `slope`·y + c·(y − m)² + an offset, and that offset.
    pub fn parabola(&self, order: usize, slope: Span) -> Option<(Span, Span, Span)> {
        let [(first, low), (last, high)] = [self.pieces.first()?, self.pieces.last()?];
        let bend = (high.slope(order) - low.slope(order)).roughly_over(high.middle - low.middle);
        let (bend, about) = ((bend * Span::HALF).middle(), first.hull(*last).middle());
        let offsets = self.pieces.iter().map(|(part, cell)| {
            let (from, away) = (cell.middle - about, *part - cell.middle);
            let tilt = slope + (bend + bend) * from;
            let rest = cell.by_taylor(order, tilt, bend, away)?;
            Some(rest - slope * cell.middle - bend * from.squared())
        });
        Some((bend, about, hull(offsets)?))
    }
}

fn hull(parts: impl Iterator<Item = Option<Span>>) -> Option<Span> {
    parts.reduce(|a, b| Some(a?.hull(b?)))?
}

impl Cell {
    fn of(function: &Function, whole: Span) -> Self {
        let finite = |limits: Option<Limits>| limits?.finite();
        let span =
            |it: Option<Interval>| it.as_ref().map(Span::from).filter(|it| !it.is_too_large());
        let (middle, bits) = (whole.middle(), BITS as usize);
        let [point, range] = [middle, whole].map(Span::exactly);
        let first_two = |at: &Interval| {
            [function.enclose(at, bits), finite(function.slopes(at, bits))].map(span)
        };
        let [values, slopes] = first_two(&range);
        let curvatures = span(finite(function.curvatures(&range, bits)));
        Self { middle, at_middle: first_two(&point), all_over: [values, slopes, curvatures] }
    }

    /// Encloses h(y) − slope·y on a part of the cell, where h is the derivative of that order.
    fn above(&self, order: usize, slope: Span, part: Span) -> Option<Span> {
        let (plain, away) = (self.all_over[order]? - slope * part, part - self.middle);
        let closer = self.by_taylor(order, slope, Span::ZERO, away);
        closer.and_then(|it| plain.meet(it - slope * self.middle)).or(Some(plain))
    }

    /// Encloses h(middle + t) − slope·t − bend·t² for each t that is so far `away`, within the cell.
    fn by_taylor(&self, order: usize, slope: Span, bend: Span, away: Span) -> Option<Span> {
        let (value, curvature) = (self.at_middle[order]?, self.all_over[2]?);
        let [first, second] = match order {
            0 => [self.at_middle[1]?, Span::HALF * curvature],
            _ => [curvature, Span::ZERO],
        };
        Some(value + (first - slope) * away + (second - bend) * away.squared())
    }

    /// About that of h. Nothing may rest on it.
    fn slope(&self, order: usize) -> Span {
        if order == 0 { self.at_middle[1] } else { self.all_over[2] }.unwrap_or(Span::ZERO)
    }
}
