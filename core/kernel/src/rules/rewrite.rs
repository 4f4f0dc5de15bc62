//! Putting equals for equals, inside terms too.

use opacert_model::Rational;
use rustc_hash::FxHashMap;

use super::{of_modest_size, times, zero};
use crate::{Fault, Formula, Inequality, Linear, Shape, Statement, Table, Term};

/// Entries of the table, each with something equal to it: the given ones, and those met since.
#[derive(Default)]
pub struct Substitution {
    values: FxHashMap<Term, Linear>,
    formulas: FxHashMap<Term, Formula>,
}

/// Solves each equality for its term.
pub fn equate(equalities: &[(Term, [&Inequality; 2])]) -> Result<Substitution, Fault> {
    let mut substitution = Substitution::default();
    for (term, halves) in equalities {
        let zero = zero(*halves)?;
        let weight = zero.weight_of(*term).ok_or(Fault::Absent)?;
        substitution.values.insert(*term, Linear::from(*term).plus(&-weight.pow(-1), zero));
    }
    Ok(substitution)
}

impl Substitution {
    /// Replaces all the terms at once, and does not look inside what it puts in.
    pub fn rewrite(&mut self, table: &Table, statement: &Statement) -> Result<Statement, Fault> {
        let formula = table.formula(statement);
        let is_done = |term| self.values.contains_key(&term) || self.formulas.contains_key(&term);
        for term in table.below(vec![formula.entry()], is_done) {
            self.rebuild(table, term)?;
        }
        Ok(table.statement(self.formula(formula)))
    }

    fn rebuild(&mut self, table: &Table, term: Term) -> Result<(), Fault> {
        let value = match &*table.shape(term) {
            Shape::Variable(_) => term.into(),
            Shape::Group(value) => table.held(self.sum(value)),
            Shape::Product(factors) => self.product(table, factors)?,
            Shape::Max(parts) => table.max(parts.iter().map(|part| self.sum(part)).collect()),
            Shape::Apply(function, argument) => table.apply(function.clone(), self.sum(argument)),
            Shape::If(condition, a, b) => {
                table.choose(self.formula(*condition), self.sum(a), self.sum(b))
            }
            Shape::AtLeastZero(value) => {
                self.formulas.insert(term, table.at_least_zero(of_modest_size(self.sum(value))?));
                return Ok(());
            }
            Shape::All(parts) => {
                self.formulas.insert(term, table.all(parts.iter().map(|part| self.formula(*part))));
                return Ok(());
            }
        };
        self.values.insert(term, of_modest_size(value)?);
        Ok(())
    }

    /// Treats each factor on its own, so that their order does not matter.
    fn product(&self, table: &Table, factors: &[Term]) -> Result<Linear, Fault> {
        let mut values = factors.iter().map(|term| &self.values[term]);
        let unknowns = values.clone().filter(|value| !value.terms().is_empty()).count();
        values.try_fold(Rational::ONE.into(), |product, value| {
            match unknowns > 1 && !value.terms().is_empty() {
                true => times(table, &product, &table.factor(value)),
                false => times(table, &product, value),
            }
        })
    }

    fn sum(&self, value: &Linear) -> Linear {
        let parts = value.terms().iter().map(|(term, weight)| (weight, &self.values[term]));
        Linear::sum(parts, value.constant.clone())
    }

    fn formula(&self, formula: Formula) -> Formula {
        let rewritten = self.formulas[&formula.entry()];
        if formula.is_negated() { !rewritten } else { rewritten }
    }
}
