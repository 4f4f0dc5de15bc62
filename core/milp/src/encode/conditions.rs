//! Conditions as rows. An indicator may be 0 anywhere, and above 0 only where its condition holds.

use opacert_model::{Cond, Node, Rational};

use super::Encoder;
use crate::normal::{Form, Literal};
use crate::program::Sum;
use crate::rounding::power_of_two_above;

impl Encoder<'_> {
    pub(super) fn demand(&mut self, condition: Cond, is_soft: bool) {
        match self.indicators.get(&(condition, is_soft)) {
            Some(indicator) => self.out.program.at_least_zero(indicator.complement().negated()),
            None => {
                for (slack, _) in self.slacks(condition, is_soft) {
                    self.out.program.at_least_zero(slack);
                }
            }
        }
    }

    pub(super) fn indicate(&mut self, condition: Cond, is_soft: bool) {
        let of = |this: &Self, part: &Cond| this.indicators[&(*part, is_soft)].clone();
        let indicator = match self.terms.graph.node(condition.0) {
            Node::All(parts) => {
                let all = self.out.program.share();
                parts
                    .iter()
                    .for_each(|part| self.out.program.at_least_zero(of(self, part).minus(&all)));
                all
            }
            Node::Any(parts) => {
                let any = self.out.program.share();
                let add = |sum: Sum, part| sum.plus(&Rational::ONE, &of(self, part));
                self.out.program.at_least_zero(parts.iter().fold(any.negated(), add));
                self.out.stays_feasible &= !parts.is_empty();
                any
            }
            _ => {
                let holds = self.out.program.binary();
                for (slack, reach) in self.slacks(condition, is_soft) {
                    self.require_if(&holds, slack, reach);
                }
                holds
            }
        };
        self.indicators.insert((condition, is_soft), indicator);
    }

    /// Sums that are at least zero where a comparison holds, each with how far below zero it can go.
    fn slacks(&mut self, comparison: Cond, is_soft: bool) -> Vec<(Sum, Option<Rational>)> {
        let literals = self.terms.literals(comparison);
        let is_equality = literals.len() > 1;
        let slack = |literal: Literal| {
            let reach = self.terms.floor(&literal.form).map(|floor| -floor.value);
            // What the premise pins to zero has no margin to give.
            let is_pinned = self.terms.limits(&literal.form)
                == self.terms.limits(&Form::constant(Rational::ZERO));
            if is_soft && !is_equality && !is_pinned {
                let (slack, unit) = self.beyond_margin(&literal.form);
                return (slack, reach.map(|reach| reach + unit));
            }
            self.out.is_exact &= !literal.is_strict;
            self.out.stays_feasible &= !is_soft;
            (self.sum(&literal.form), reach)
        };
        literals.into_iter().map(slack).collect()
    }

    /// The form minus the margin, which is measured in the unit that is also returned.
    pub(super) fn beyond_margin(&mut self, form: &Form) -> (Sum, Rational) {
        let size = self.terms.range(form).map(|range| range.lower.abs().max(range.upper.abs()));
        self.out.stays_feasible &= size.is_some();
        let unit = power_of_two_above(&size.unwrap_or_default());
        self.units.push(unit.to_f64());
        (self.sum(form).plus(&-&unit, &Sum::term(super::MARGIN)), unit)
    }
}
