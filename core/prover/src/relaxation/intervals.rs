//! Bounds that follow from the columns' ranges, without a linear program.

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Inequality, Linear, Term};
use opacert_lp::Row;
use opacert_model::Rational;

use super::{Bound, Relaxation};
use crate::fact::{Fact, Form, SIDES, side_of, sign_of, signed};
use crate::number::shortened_down;
use crate::tuning::{ROUNDING, SHORT_SUM, WORTHWHILE_GAIN};

impl Relaxation {
    /// The least of sign × row over the columns' ranges.
    pub fn least_by_intervals(&self, row: &Row<f64>, side: Side) -> f64 {
        let sign = sign_of(side);
        row.weights.iter().fold(sign * row.constant, |sum, (column, weight)| {
            sum + weight.abs() * self.column(*column).bounds[usize::from(sign * weight < 0.0)].least
        })
    }

    /// The columns that have no bound to keep sign × row from falling.
    fn open_terms(&self, row: &Row<f64>, side: Side) -> impl Iterator<Item = usize> {
        let weights = row.weights.iter().take_while(|_| self.has_open_columns());
        weights.filter_map(move |(column, weight)| {
            let bound = &self.column(*column).bounds[usize::from(sign_of(side) * weight < 0.0)];
            bound.is_open().then_some(*column)
        })
    }

    pub(super) fn interval_bound(&self, form: &Arc<Form>, side: Side) -> Option<Bound> {
        if self.open_terms(&form.row, side).next().is_some() {
            return Some(Bound::stand_in(
                &form.exact,
                side,
                self.least_by_intervals(&form.row, side),
            ));
        }
        if form.exact.terms().len() > SHORT_SUM {
            return self.bound_in_floats(form, side, &[], 0);
        }
        self.exact_bound(&form.exact, side, Vec::new())
    }

    /// Narrows a span to what its columns' ranges allow.
    pub fn propagate(&mut self, span: usize) {
        for side in SIDES {
            let old = &self.spans[span];
            let (least, now) =
                (old.bounds[side as usize].least, self.least_by_intervals(&old.form.row, side));
            let is_gain = old.bounds[side as usize].is_open()
                || now - least > WORTHWHILE_GAIN * old.width()
                || (least < 0.0 && now >= 0.0);
            if is_gain && let Some(bound) = self.interval_bound(&old.form, side) {
                self.improve(span, side, bound);
            }
        }
    }

    /// The bound that an inequality puts on one of its terms, which needs no column yet.
    pub fn implied(&self, fact: &Fact, term: Term) -> Option<(Side, Bound)> {
        let value = &fact.inequality().value;
        let weight = value.weight_of(term)?;
        let (side, factor) = (side_of(weight), weight.abs().pow(-1));
        let bound = match value.terms() {
            [_] => Bound::of(fact.scaled(factor), &term.into(), side),
            _ => self.exact_bound(&term.into(), side, vec![(factor, fact.clone())])?,
        };
        Some((side, bound))
    }

    /// The contradiction, if the ranges leave a long inequality no room. To narrow each of its
    /// columns by it would take a sum as long for each.
    pub fn out_of_range(&self, fact: &Fact, row: &Row<f64>) -> Option<Fact> {
        let is_likely = row.weights.len() > SHORT_SUM
            && -self.least_by_intervals(row, Side::Below) <= ROUNDING * self.scale_of(row);
        is_likely.then(|| {
            self.derive(Inequality::contradiction(), vec![(Rational::ONE, fact.clone())])
        })?
    }

    /// Narrows each column of an inequality to what the others' ranges leave it, and returns
    /// those that changed.
    pub fn narrow_by(&mut self, fact: &Fact, row: &Row<f64>) -> Vec<usize> {
        let most = -self.least_by_intervals(row, Side::Below);
        let mut changed = Vec::new();
        let endless: Vec<usize> = self.open_terms(row, Side::Below).take(2).collect();
        for (column, weight) in row.weights.iter().filter(|it| endless.iter().all(|at| *at == it.0))
        {
            let span = self.column(*column);
            let reach = weight.abs() * span.width();
            if (row.weights.len() == 1 || span.is_open() || most < (1.0 - WORTHWHILE_GAIN) * reach)
                && let Some((side, bound)) = self.implied(fact, self.term(*column))
                && self.improve(self.span_of(*column), side, bound)
            {
                changed.push(*column);
            }
        }
        changed
    }

    /// The bound on `value` that the weighted premises give.
    pub fn exact_bound(
        &self,
        value: &Linear,
        side: Side,
        premises: Vec<(Rational, Fact)>,
    ) -> Option<Bound> {
        let target = signed(side, value);
        let (least, bounds) = self.least_left_over(&target, &premises)?;
        let least = shortened_down(least);
        let stated = Inequality::at_least_zero(target.shifted(-&least));
        Some(Bound { least: least.to_f64(), fact: Fact::sum(stated, premises, bounds) })
    }

    /// `stated`, if it follows from the weighted premises.
    pub fn derive(&self, stated: Inequality, premises: Vec<(Rational, Fact)>) -> Option<Fact> {
        let (least, bounds) = self.least_left_over(&stated.value, &premises)?;
        let is_strict_enough =
            !stated.strict || premises.iter().any(|(_, fact)| fact.inequality().strict);
        (least.is_positive() || (least.is_zero() && is_strict_enough))
            .then(|| Fact::sum(stated, premises, bounds))
            .filter(Fact::is_real)
    }

    /// The least of `target` less the weighted premises, and the bounds that show it.
    fn least_left_over(
        &self,
        target: &Linear,
        premises: &[(Rational, Fact)],
    ) -> Option<(Rational, Vec<Fact>)> {
        let weights: Vec<Rational> = premises.iter().map(|(weight, _)| -weight).collect();
        let values = premises.iter().map(|(_, fact)| &fact.inequality().value);
        let left = Linear::sum(
            weights.iter().zip(values).chain([(&Rational::ONE, target)]),
            Rational::ZERO,
        );
        let (mut ends, mut bounds) = (Vec::new(), Vec::new());
        for (term, weight) in left.terms() {
            let (span, side) = (self.column(self.column_of(*term)?), side_of(weight));
            let bound = &span.bounds[side as usize].fact;
            ends.push((weight.abs(), bound.least_of(&span.form.exact, side)));
            bounds.push(bound.clone());
        }
        Some((
            &left.constant + Rational::dot(ends.iter().map(|(weight, end)| (weight, end))),
            bounds,
        ))
    }

    /// The contradiction between the two bounds of a span that has none of its values left.
    pub fn crossed_bounds(&self) -> Option<Fact> {
        let crossed =
            self.spans.iter().filter(|span| span.range().0 >= span.range().1 && !span.is_open());
        crossed.map(|span| Fact::total(span.facts())).find(|sum| sum.statement().is_contradiction())
    }
}
