//! What can be said of a term whose argument lacks a bound.

use opacert_kernel::rules::{self, Side};
use opacert_kernel::{Inequality, Linear, Statement, Term};
use opacert_model::{Limits, PRECISION, Rational};

use super::{Applied, Atoms, Kind};
use crate::fact::{Fact, Rule, SIDES};

impl Atoms<'_> {
    /// Whether a term of this kind may have a column with no bounds. One that may be undefined waits.
    pub(super) fn may_be_open(&self, kind: &Kind) -> bool {
        let is_open = |span: &usize| self.relaxation.spans[*span].is_open();
        match kind {
            Kind::Variable(_) | Kind::Quotient => true,
            Kind::Curve(Applied { function, argument, .. }) if is_open(argument) => {
                let span = &self.relaxation.spans[*argument];
                let (range, [lower, upper]) = (span.exact_range(), &span.bounds);
                let lower = (!lower.is_open()).then_some(range.lower);
                let upper = (!upper.is_open()).then_some(range.upper);
                function.limits(&Limits { lower, upper }, PRECISION).is_some()
            }
            _ => kind.inputs().iter().any(is_open),
        }
    }

    /// The bounds that a function has on a half-line, or on the whole line.
    pub(super) fn limits(&self, curve: &Applied) -> Vec<Fact> {
        let cited: Vec<Fact> = self.relaxation.spans[curve.argument].real_facts().collect();
        let bounds: Vec<&Inequality> = cited.iter().map(Fact::inequality).collect();
        let limit = |side| {
            let claim = rules::limit(self.table, curve.term, side, &bounds).ok()?;
            Some(Fact::of(Rule::Limit(curve.term, side), cited.clone(), claim))
        };
        SIDES.into_iter().filter_map(limit).collect()
    }

    /// Bounds the difference of two values of a function by its slopes anywhere. The larger is first.
    pub(super) fn rises(&self, columns: [usize; 2], order: &Fact) -> Vec<Fact> {
        let terms = columns.map(|column| self.relaxation.term(column));
        let rise = |side| {
            let claim = rules::rise(self.table, terms, side, order.inequality()).ok()?;
            Some(Fact::of(Rule::Rise(terms, side), vec![order.clone()], claim))
        };
        SIDES.into_iter().filter_map(rise).collect()
    }

    /// With a bound on one side of the gap, a hinge is at most one of its two values, lifted by as
    /// much as the other can lead it.
    pub(super) fn renew_open_hinge(&mut self, column: usize, base: &Linear, gap: usize) {
        let (term, span) = (self.relaxation.term(column), self.relaxation.spans[gap].clone());
        for (side, bound) in SIDES.into_iter().zip(&span.bounds).filter(|it| !it.1.is_open()) {
            let lead = (-bound.fact.least_of(&span.form.exact, side)).max(Rational::ZERO);
            let value = if side == Side::Above {
                base.plus(&Rational::ONE, &span.form.exact)
            } else {
                base.clone()
            };
            let claim = value.shifted(lead).minus(&term.into());
            if let Some(ceiling) = self.in_both_cases(term, claim, &bound.fact) {
                self.envelop(column, ceiling);
            }
        }
    }

    /// That `claim` is at least zero whichever value the hinge takes, if need be given `bound`.
    fn in_both_cases(&self, term: Term, claim: Linear, bound: &Fact) -> Option<Fact> {
        let cases = Fact::define(self.table, term)?.sorted_parts(self.table).1.pop()?;
        let opposite = Inequality { value: claim.negated(), strict: true };
        let doubt = Fact::assume(self.free_depth, Statement::Inequality(opposite));
        let denials = cases.alternatives().iter().map(|alternative| {
            let case = Fact::assume(self.free_depth + 1, self.table.statement(*alternative));
            let sums = [None, Some(bound.clone())]
                .map(|bound| Fact::total([doubt.clone(), case.clone()].into_iter().chain(bound)));
            Some(case.close(sums.into_iter().find(|sum| sum.statement().is_contradiction())?))
        });
        Some(doubt.close(cases.exhausted(denials.collect::<Option<_>>()?)))
    }
}
