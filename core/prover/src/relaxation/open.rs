//! Spans that are not known to be bounded.
//!
//! A missing bound has a [stand-in](Fact::stand_in), which gives the program a box and a scale. A real
//! bound always takes its place, and it moves out when it is in the way. No fact may follow from it,
//! so the multipliers of rows must cancel exactly on its column.

use opacert_kernel::rules::Side;
use opacert_kernel::{Inequality, Linear};
use opacert_lp::{Constraint, Lp, Row, Status};
use opacert_numeric::decimal::{rounded, shortest};

use super::{Bound, HUGE, Relaxation, Span};
use crate::fact::{Fact, Rule, SIDES, sign_of, signed};
use crate::tuning::{NOISE, TIGHT, WIDENING, WIDEST};

/// Keeps a stand-in off the round numbers that real bounds are, so that a change is seen as one.
const ODD: f64 = 1.013;

impl Bound {
    pub fn is_open(&self) -> bool {
        !self.fact.is_real()
    }

    /// It lies about `reach` beyond zero, so that it never seems to tell a sign.
    pub fn stand_in(value: &Linear, side: Side, reach: f64) -> Self {
        let reach = rounded(ODD * if reach.is_normal() { reach.abs() } else { 1.0 }, 4);
        let bound = Inequality::at_least_zero(signed(side, value).shifted(shortest(reach)));
        Self { least: -reach, fact: Fact::stand_in(bound) }
    }

    /// Makes each open one of two bounds a stand-in that is well beyond zero and the other.
    pub(super) fn spaced(value: &Linear, mut bounds: [Self; 2]) -> [Self; 2] {
        for (side, other) in SIDES.into_iter().zip([1, 0]) {
            let (own, other) = (&bounds[side as usize], &bounds[other]);
            if own.is_open() {
                let clear = if other.is_open() { 0.0 } else { 2.0 * other.least.abs() };
                bounds[side as usize] = Self::stand_in(value, side, own.least.abs().max(clear));
            }
        }
        bounds
    }
}

impl Span {
    pub fn is_open(&self) -> bool {
        self.bounds.iter().any(Bound::is_open)
    }

    /// The range, with infinite ends for stand-ins.
    pub fn limits(&self) -> (f64, f64) {
        let least = |it: &Bound| if it.is_open() { f64::NEG_INFINITY } else { it.least };
        (least(&self.bounds[0]), -least(&self.bounds[1]))
    }

    /// Those of its bounds' facts that are real.
    pub fn real_facts(&self) -> impl Iterator<Item = Fact> + use<> {
        self.facts().into_iter().filter(Fact::is_real)
    }
}

impl Relaxation {
    pub fn has_open_columns(&self) -> bool {
        self.open > 0
    }

    /// Gives a span that was open other bounds. Its scale changes with them.
    pub(super) fn reframe(&mut self, index: usize, bounds: [Bound; 2]) {
        let span = &mut self.spans[index];
        span.bounds = Bound::spaced(&span.form.exact, bounds);
        if !span.is_open() {
            span.first_width = span.width();
        }
        let Some(column) = span.column else { return };
        self.open -= usize::from(!span.is_open());
        self.columns[column].outer = span.range();
        let outer = span.real_facts().chain([self.outer.clone()]);
        (self.outer, self.program) = (Fact::lazy(Rule::Bundle, outer.collect()), None);
    }

    /// Moves out the stand-ins that held the last program back, and says whether any could move.
    pub(super) fn widen(&mut self) -> bool {
        let mut has_moved = false;
        for (column, side) in self.ends_in_the_way() {
            let span = self.column(column);
            if span.width() < WIDEST * span.first_width && WIDENING * span.width() < HUGE {
                let mut bounds = span.bounds.clone();
                bounds[side as usize].least = -WIDENING * span.width();
                self.reframe(self.span_of(column), bounds);
                has_moved = true;
            }
        }
        has_moved
    }

    /// The stand-ins that have a multiplier in the last program.
    pub(super) fn ends_in_the_way(&self) -> Vec<(usize, Side)> {
        let multipliers = self.program.iter().flat_map(|it| it.lp.multipliers(NOISE));
        multipliers.filter_map(|(constraint, _)| self.open_end(constraint)).collect()
    }

    /// The column and the side, if the constraint is a stand-in.
    pub(super) fn open_end(&self, constraint: Constraint) -> Option<(usize, Side)> {
        let (column, side) = match constraint {
            Constraint::Lower(column) => (column, Side::Above),
            Constraint::Upper(column) => (column, Side::Below),
            Constraint::Row(_) => return None,
        };
        let is_open = column < self.width() && self.column(column).bounds[side as usize].is_open();
        is_open.then_some((column, side))
    }

    /// Finds bounds for those of the open spans that the rows do bound, and says whether there were any.
    ///
    /// A form is bounded on a polyhedron just if it is zero at most on the recession cone: the rows
    /// without their constants. The multipliers that show this also give a bound.
    pub fn close(&mut self, spans: &[usize]) -> bool {
        let open: Vec<usize> = (0..self.width()).filter(|it| self.column(*it).is_open()).collect();
        let of_cone = |row: &Row<f64>| -> Vec<(usize, f64)> {
            row.weights
                .iter()
                .filter_map(|(at, it)| Some((open.binary_search(at).ok()?, *it)))
                .collect()
        };
        let ends = open.iter().map(|column| {
            let span = self.column(*column);
            let end = |bound: &Bound| if bound.is_open() { span.width() } else { 0.0 };
            (-end(&span.bounds[0]), end(&span.bounds[1]))
        });
        let (mut cone, mut entries) = (Lp::new(&ends.collect::<Vec<_>>()), Vec::new());
        for (index, entry) in self.live() {
            let weights = of_cone(&entry.row);
            if !weights.is_empty() {
                cone.add_row(&Row { weights, constant: 0.0, is_equality: entry.row.is_equality });
                entries.push(index);
            }
        }
        let (mut rays, mut found) = (Vec::<Vec<f64>>::new(), Vec::new());
        for (&index, side) in spans.iter().flat_map(|span| SIDES.map(|side| (span, side))) {
            let Span { form, bounds, .. } = &self.spans[index];
            let falls = Row::at_least_zero(of_cone(&form.row), 0.0).scaled(-sign_of(side));
            let noise = TIGHT * falls.span(|column| cone.radius(column));
            if !bounds[side as usize].is_open() || rays.iter().any(|it| falls.value_at(it) > noise)
            {
                continue;
            }
            if cone.maximize(&falls.weights) != Status::Optimal {
                continue;
            } else if falls.value_at(&cone.point()) > noise {
                rays.push(cone.point());
                continue;
            }
            let mut support = Vec::new();
            let mut at_bounds: Vec<usize> =
                (0..self.width()).filter(|it| open.binary_search(it).is_err()).collect();
            for (constraint, multiplier) in cone.multipliers(NOISE) {
                match constraint {
                    Constraint::Row(row) => support.push((entries[row], multiplier)),
                    Constraint::Lower(at) | Constraint::Upper(at) => {
                        let side = usize::from(constraint == Constraint::Upper(at));
                        at_bounds.extend(
                            (!self.column(open[at]).bounds[side].is_open()).then_some(open[at]),
                        );
                    }
                }
            }
            let premises = self.exact_multipliers(&signed(side, &form.exact), &support, &at_bounds);
            found.extend(self.exact_bound(&form.exact, side, premises).map(|it| (index, side, it)));
        }
        let improved = found.into_iter().map(|(span, side, bound)| self.improve(span, side, bound));
        improved.filter(|is_better| *is_better).count() > 0
    }
}
