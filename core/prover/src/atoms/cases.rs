//! Terms that take one of several values: an `if`, or the largest of many.

use opacert_kernel::rules::Side;
use opacert_kernel::{Formula, Inequality, Linear, Shape, Statement, Term};

use super::{Atoms, Draft, Kind};
use crate::choice::Test;
use crate::fact::{Fact, SIDES, signed};

impl Atoms<'_> {
    pub(super) fn draft_largest(&mut self, term: Term, parts: &[Linear]) -> Option<Draft> {
        let forms: Vec<_> = parts.iter().map(|part| self.form(part)).collect();
        let kind = Kind::Largest(forms.into_iter().collect::<Option<_>>()?);
        let (mut bounding, cases) = Fact::define(self.table, term)?.sorted_parts(self.table);
        bounding.extend(self.hull(&cases[0], term, Side::Below));
        self.hand_out(term, &cases[0]);
        Some(Draft { kind, bounding })
    }

    pub(super) fn draft_if(
        &mut self,
        term: Term,
        condition: Formula,
        branches: [&Linear; 2],
    ) -> Option<Draft> {
        self.activate_in(condition);
        let [a, b] = branches.map(|branch| self.form(branch));
        // Even if a branch has no bounds: it may be undefined just where it is not taken.
        let cases = Fact::define(self.table, term)?;
        self.hand_out(term, &cases);
        let kind = Kind::If(Test::new(self.table, &self.relaxation, condition), [a?, b?]);
        let bounding = SIDES.into_iter().filter_map(|side| self.hull(&cases, term, side)).collect();
        Some(Draft { kind, bounding })
    }

    pub(super) fn hand_out(&mut self, term: Term, cases: &Fact) {
        if self.defined.insert(term) {
            self.disjunctions.push((term, cases.clone()));
        }
    }

    /// Gives columns to the terms that a formula compares.
    pub fn activate_in(&mut self, formula: Formula) {
        match &*self.table.shape(formula.entry()) {
            Shape::AtLeastZero(value) => _ = self.activate_all(value),
            Shape::All(parts) => parts.iter().for_each(|part| self.activate_in(*part)),
            _ => {}
        }
    }

    /// The bound on a term that holds in every one of the cases.
    pub(super) fn hull(&self, cases: &Fact, term: Term, side: Side) -> Option<Fact> {
        let Statement::Any(alternatives) = cases.statement() else { return None };
        let mut bounds = Vec::new();
        for alternative in alternatives {
            let case = Fact::assume(self.free_depth + 1, self.table.statement(*alternative));
            let (rows, _) = case.sorted_parts(self.table);
            let mut implied = rows.iter().filter_map(|row| self.relaxation.implied(row, term));
            let (_, bound) = implied.find(|(found, _)| *found == side)?;
            bounds.push((case, bound.fact));
        }
        let least = bounds.iter().map(|(_, bound)| bound.least_of(&term.into(), side)).min()?;
        let claim = Inequality::at_least_zero(signed(side, &term.into()).shifted(-least));
        let doubt = Fact::assume(self.free_depth, Statement::Inequality(claim.opposite()));
        let deny = |(case, bound): (Fact, Fact)| case.close(Fact::total([doubt.clone(), bound]));
        Some(doubt.close(cases.exhausted(bounds.into_iter().map(deny).collect())))
    }
}
