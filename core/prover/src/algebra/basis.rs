//! A set of factors in which all the others, and the inequalities about them, can be written.
//!
//! Multiplying out in this basis, and not in the variables, keeps a difference such as `x − x̂`
//! as one unknown.

use opacert_kernel::{Linear, Shape, Term};
use opacert_model::Rational;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::atoms::{Atoms, Kind};
use crate::fact::Fact;

#[derive(Default)]
pub struct Basis {
    factors: FxHashSet<Term>,
    /// Equalities, each with the term that it removes. None has the term of an earlier one.
    pivots: Vec<(Term, [Fact; 2])>,
    places: FxHashMap<Term, usize>,
}

impl Basis {
    pub fn of(atoms: &Atoms) -> Self {
        let mut basis = Self { factors: atoms.all_factors(), ..Self::default() };
        for (column, atom) in atoms.list.iter().enumerate() {
            let group = atoms.relaxation.term(column);
            if let Kind::Group(_, halves) = &*atom.kind
                && basis.factors.contains(&group)
            {
                let halves = halves.each_ref().map(|half| basis.reduced(half));
                let outsider = halves[0].terms().rev().find(|term| !basis.covers(atoms, *term));
                basis.places.insert(outsider.unwrap_or(group), basis.pivots.len());
                basis.pivots.push((outsider.unwrap_or(group), halves));
            }
        }
        basis
    }

    /// Whether the term is a factor, or a product of such.
    pub fn covers(&self, atoms: &Atoms, term: Term) -> bool {
        self.factors.contains(&term) || matches!(*atoms.table.shape(term), Shape::Product(_))
    }

    /// The factors that others determine, each with the equality that does.
    pub fn dependents(&self) -> impl Iterator<Item = &(Term, [Fact; 2])> {
        self.pivots.iter().filter(|(term, _)| self.factors.contains(term))
    }

    /// The factors of the basis that a term is written in.
    pub fn spanning(&self, term: Term) -> Vec<Term> {
        let (value, _) = self.reduction(&term.into());
        value.terms().iter().map(|it| it.0).filter(|term| self.factors.contains(term)).collect()
    }

    /// The same inequality without the terms that the basis replaces.
    pub fn reduced(&self, fact: &Fact) -> Fact {
        let (_, mut premises) = self.reduction(&fact.inequality().value);
        if premises.is_empty() {
            return fact.clone();
        }
        premises.push((Rational::ONE, fact.clone()));
        Fact::combination(premises)
    }

    /// What is left of a sum, and the multiples of equalities that were added to it.
    pub fn reduction(&self, value: &Linear) -> (Linear, Vec<(Rational, Fact)>) {
        let (mut value, mut premises) = (value.clone(), Vec::new());
        while let Some(place) =
            value.terms().iter().filter_map(|(term, _)| self.places.get(term)).min()
        {
            let (term, halves) = &self.pivots[*place];
            let weights = value.weight_of(*term).zip(halves[0].inequality().value.weight_of(*term));
            let Some(factor) = weights.map(|(here, there)| -(here / there)) else { break };
            value = value.plus(&factor, &halves[0].inequality().value);
            premises.push((factor.abs(), halves[usize::from(factor.is_negative())].clone()));
        }
        (value, premises)
    }
}
