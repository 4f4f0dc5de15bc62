//! Terms that take one of several values: an `if`, or the largest of many.

use std::sync::Arc;

use opacert_kernel::rules::Side;
use opacert_kernel::{Formula, Inequality, Linear, Shape, Statement, Term};

use super::{Atoms, Draft, Kind};
use crate::choice::{Choice, Chosen, Test};
use crate::fact::{Fact, Form, SIDES, side_of, signed};
use crate::givens::{Given, Role};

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

    /// The inequalities that hold of an `if` whose condition the ranges decide.
    pub(super) fn branch_taken(&self, term: Term) -> Option<Vec<Fact>> {
        let cases = Given::new(Fact::define(self.table, term)?, Role::Definition);
        let mut choice = Choice::new(self.table, &self.relaxation, cases, Some(term));
        choice.prune(self.table, &self.relaxation, &Chosen::default(), self.free_depth);
        (choice.alternatives.len() == 1).then(|| choice.given.fact.sorted_parts(self.table).0)
    }

    /// That an `if` is no further from either branch than the other one is.
    pub(super) fn near_branches(&self, term: Term, branches: &[Arc<Form>; 2]) -> Vec<Fact> {
        let Some(cases) = Fact::define(self.table, term) else { return Vec::new() };
        let offsets = branches.iter().map(|branch| Linear::from(term).minus(&branch.exact));
        let bounds = offsets.flat_map(|it| SIDES.map(|side| self.hull_of(&cases, term, &it, side)));
        bounds.flatten().collect()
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
        self.hull_of(cases, term, &term.into(), side)
    }

    /// The same for the term plus a sum of others.
    fn hull_of(&self, cases: &Fact, term: Term, value: &Linear, side: Side) -> Option<Fact> {
        let Statement::Any(alternatives) = cases.statement() else { return None };
        let mut bounds = Vec::new();
        for alternative in alternatives {
            let case = Fact::assume(self.free_depth + 1, self.table.statement(*alternative));
            let (rows, _) = case.sorted_parts(self.table);
            let bound = rows.into_iter().find_map(|row| {
                let weight =
                    row.inequality().value.weight_of(term).filter(|it| side_of(it) == side)?;
                self.relaxation.exact_bound(value, side, vec![(weight.abs().pow(-1), row)])
            });
            bounds.push((case, bound?.fact));
        }
        weakest(Some(cases), &signed(side, value), bounds, self.free_depth)
    }
}

/// The lower bound on `value` that holds in all cases, from each one's assumption and its bound. They are
/// the alternatives of `cases`, or else two opposites, and were assumed one level below `depth`.
pub(super) fn weakest(
    cases: Option<&Fact>,
    value: &Linear,
    bounds: Vec<(Fact, Fact)>,
    depth: usize,
) -> Option<Fact> {
    let least = |(_, bound): &(Fact, Fact)| &value.constant - &bound.inequality().value.constant;
    let claim = Inequality::at_least_zero(value.clone().shifted(-bounds.iter().map(least).min()?));
    let doubt = Fact::assume(depth, Statement::Inequality(claim.opposite()));
    let deny = |(case, bound): (Fact, Fact)| case.close(Fact::total([doubt.clone(), bound]));
    let mut denials: Vec<Fact> = bounds.into_iter().map(deny).collect();
    let cases = cases.cloned().or_else(|| denials.pop())?;
    Some(doubt.close(cases.exhausted(denials)))
}
