//! Quotients whose divisor comes arbitrarily near zero, as in sin(t)/t.
//!
//! The reciprocal has no bounds there, but the quotient q may. It gets an open column, tied down by
//! q·divisor = dividend, so that a split at q ≥ c sets the dividend against c times the divisor.

use opacert_kernel::{Shape, Term};
use opacert_model::Function;

use super::{Atoms, Draft, Kind, NEVER};
use crate::fact::Fact;
use crate::givens::Given;
use crate::monomial::monomial;
use crate::relaxation::Origin;

/// A range that is narrowed to this share and still ends at zero is taken to stay there.
const STUBBORN: f64 = 1.0 / 3.0;

impl Atoms<'_> {
    /// The reciprocals whose divisors reach zero from one side, and that are not yet taken for poles.
    pub fn near_poles(&self) -> impl Iterator<Item = (Term, usize)> {
        self.dormant.iter().copied().filter(|(term, span)| {
            let shape = self.table.shape(*term);
            matches!(&*shape, Shape::Apply(Function::Power(n), _) if n.is_negative() && n.is_integer())
                && self.relaxation.spans[*span].bounds.iter().any(|bound| bound.least == 0.0)
                && !self.quotients.poles.contains(term)
        })
    }

    /// Says whether there are new poles. Only their products within the `waiting` rows become quotients.
    pub fn find_poles(&mut self, waiting: &[Given]) -> bool {
        let spans = &self.relaxation.spans;
        let stubborn = self
            .near_poles()
            .filter(|(_, it)| spans[*it].width() < STUBBORN * spans[*it].first_width);
        let found: Vec<Term> = stubborn.map(|it| it.0).filter(|_| !waiting.is_empty()).collect();
        if !found.is_empty() {
            self.quotients.poles.extend(&found);
            let terms = waiting.iter().flat_map(|row| row.fact.terms()).collect();
            self.quotients.wanted.extend(self.table.below(terms, |_| false));
            self.forget_envelopes();
        }
        !found.is_empty()
    }

    /// Beside a pole, envelopes depend on more than ranges.
    pub(super) fn forget_envelopes(&mut self) {
        if !self.quotients.poles.is_empty() {
            self.list.iter_mut().for_each(|atom| atom.enveloped = NEVER);
        }
    }

    /// Whether it is a quotient's product with its divisor.
    pub fn is_cleared(&self, column: usize) -> bool {
        self.quotients.cleared.contains_key(&self.relaxation.term(column))
    }

    /// The span of a quotient that still lacks a bound.
    pub fn open_quotient(&self) -> Option<usize> {
        let quotients =
            (0..self.list.len()).filter(|it| matches!(*self.list[*it].kind, Kind::Quotient));
        quotients
            .map(|it| self.relaxation.span_of(it))
            .find(|it| self.relaxation.spans[*it].is_open())
    }

    /// Adds what holds of a quotient's product only because its divisor is not zero. At zero, every
    /// value of the quotient meets the other rows.
    pub(super) fn keep_off_the_pole(&mut self, column: usize, quotient: usize) -> Option<()> {
        let [_, divisor] = *self.quotients.cleared.get(&self.relaxation.term(column))?;
        let mut signs = self
            .table
            .factors(divisor)
            .into_iter()
            .map(|it| self.quotients.signs.get(&it).cloned());
        let first = signs.next()??;
        let sign = signs.try_fold(first, |product, sign| product.product(self.table, &sign?))?;
        let bounds =
            self.relaxation.spans[quotient].real_facts().filter(|it| it.inequality().strict);
        let planes: Vec<Fact> = bounds.filter_map(|it| it.product(self.table, &sign)).collect();
        for fact in planes.into_iter().chain([sign]) {
            let row = self.relaxation.row_of(&fact.inequality().value)?;
            self.relaxation.add_row(fact, row, Origin::Envelope(column), true);
        }
        Some(())
    }

    pub(super) fn draft_quotient(&mut self, term: Term) -> Option<Draft> {
        self.quotients.wanted.contains(&term).then_some(())?;
        let (dividend, _) = self.parted(self.table.factors(term))?;
        self.quotients.wanted.insert(dividend);
        self.activate(dividend).map(|_| Draft { kind: Kind::Quotient, bounding: Vec::new() })
    }

    /// The other factors' product, and the last reciprocal that has a pole.
    fn parted(&self, mut factors: Vec<Term>) -> Option<(Term, Term)> {
        let reciprocal =
            factors.remove(factors.iter().rposition(|it| self.quotients.poles.contains(it))?);
        Some((monomial(self.table, factors)?, reciprocal))
    }

    /// Hands out the cases that the divisor is zero, or that the quotient times it is the dividend.
    pub(super) fn tie_quotient(&mut self, quotient: Term) -> Option<()> {
        let (table, (dividend, reciprocal)) =
            (self.table, self.parted(self.table.factors(quotient))?);
        let Shape::Apply(_, base) = &*table.shape(reciprocal) else { return None };
        let (definition, is_zero) = (Fact::define(table, reciprocal)?, table.is_zero(base.clone()));
        let inverts = *definition.alternatives().iter().find(|it| **it != is_zero)?;

        let case = Fact::assume(self.free_depth + 1, table.statement(inverts));
        let halves: [Fact; 2] = case.parts(table).try_into().ok()?;
        let [above, below] = Fact::multiples(table, &halves, dividend)?;
        let mut divisor = table.factors(halves[0].terms().next()?);
        divisor.remove(divisor.iter().position(|it| *it == reciprocal)?);
        let divisor = monomial(self.table, divisor)?;
        let product = table.monomial(quotient, divisor);
        self.quotients.cleared.insert(product, [quotient, divisor]);
        self.activate(product)?;

        let is_cleared = table.is_zero(above.inequality().value.clone());
        let doubt =
            Fact::assume(self.free_depth, table.statement(table.all([!is_zero, !is_cleared])));
        let denial = case.close(doubt.part(table, !is_cleared).exhausted(vec![above, below]));
        let cases = doubt.close(definition.exhausted(vec![doubt.part(table, !is_zero), denial]));
        self.hand_out(quotient, &cases);
        Some(())
    }
}
