//! Floors: whole numbers less than 1 below their arguments.

use opacert_kernel::{Linear, Term, rules};
use opacert_model::{Function, Rational};

use super::{Atoms, Kind};
use crate::fact::{Fact, Rule};
use crate::givens::Role;
use crate::relaxation::Origin;

/// A value this near a whole number is taken for it.
const ROUNDING: f64 = 1e-7;

impl Atoms<'_> {
    pub fn is_floor(&self, column: usize) -> bool {
        matches!(&*self.list[column].kind, Kind::Curve(it) if it.function == Function::Floor)
    }

    pub(super) fn tie_floor(&mut self, term: Term) {
        for fact in Fact::define(self.table, term).iter().flat_map(|it| it.parts(self.table)) {
            if let Some(row) = self.relaxation.row_of(&fact.inequality().value) {
                let is_strict = fact.inequality().strict;
                self.relaxation.add_row(fact, row, Origin::Given(Role::Definition), is_strict);
            }
        }
    }

    /// Two cases that the point is in neither of, if it has a floor that is not whole. A floor's
    /// difference from its copy comes first: that is often small where both range widely.
    pub fn whole_cases(&self, signatures: &[u64], point: &[f64]) -> Option<Fact> {
        let floors: Vec<usize> = (0..point.len()).filter(|it| self.is_floor(*it)).collect();
        let value = |column: &usize| (Linear::from(self.relaxation.term(*column)), point[*column]);
        let pairs = floors.iter().flat_map(|a| floors.iter().map(move |b| (a, b)));
        let twins = pairs.filter(|(a, b)| a < b && signatures[**a] == signatures[**b]);
        let gaps = twins.map(|(a, b)| (value(a).0.minus(&value(b).0), point[*a] - point[*b]));
        let (sum, at) = gaps
            .chain(floors.iter().map(value))
            .find(|(_, at)| (at - at.round()).abs() > ROUNDING)?;
        let excess = sum.shifted(-Rational::from_f64(at.floor())?);
        let cases = rules::whole(self.table, &excess).ok()?;
        Some(Fact::new(Rule::Whole(excess), Vec::new(), cases))
    }
}
