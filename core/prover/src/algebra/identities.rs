//! Equalities multiplied by monomials, which relate products that are written differently.

use std::sync::Arc;

use opacert_kernel::{Shape, Term};
use opacert_model::Function;

use super::Algebra;
use crate::atoms::Atoms;
use crate::fact::Fact;
use crate::givens::{Given, Role};
use crate::monomial::monomial;
use crate::relaxation::Origin;

/// Linking stops once it has added this many columns.
const MAX_NEW_COLUMNS: usize = 250;

impl Algebra {
    /// The definitions of powers that take part in products, and sin² + cos² = 1 where both do, each
    /// only once.
    pub fn power_definitions(&mut self, atoms: &Atoms) -> Vec<Given> {
        let (table, factors) = (atoms.table, atoms.all_factors());
        let is_wanted = |term: &Term| match &*table.shape(*term) {
            Shape::Apply(Function::Power(exponent), _) => {
                factors.contains(term)
                    || (exponent.is_integer() && exponent.is_positive() && !factors.is_empty())
            }
            Shape::Apply(Function::Sin, angle) => {
                let cosine = table.apply(Function::Cos, angle.clone()).as_term();
                factors.contains(term) && cosine.is_some_and(|it| factors.contains(&it))
            }
            _ => false,
        };
        self.definitions(atoms, atoms.relaxation.terms().filter(is_wanted))
    }

    /// The same for whole powers of what has no bounds. They have no tangents, but squares do.
    pub fn open_power_definitions(&mut self, atoms: &Atoms) -> Vec<Given> {
        let is_wanted = |column: &usize| {
            let is_whole = |it: &Function| matches!(it, Function::Power(n) if n.is_integer() && n.is_positive());
            matches!(&*atoms.table.shape(atoms.relaxation.term(*column)), Shape::Apply(it, _) if is_whole(it))
                && atoms.relaxation.spans[atoms.list[*column].kind.inputs()[0]].is_open()
        };
        let columns = (0..atoms.list.len()).filter(is_wanted);
        self.definitions(atoms, columns.map(|column| atoms.relaxation.term(column)))
    }

    fn definitions(&mut self, atoms: &Atoms, terms: impl Iterator<Item = Term>) -> Vec<Given> {
        let table = atoms.table;
        let new: Vec<Term> = terms.filter(|term| !self.defined.contains(term)).collect();
        self.defined.extend(&new);
        new.into_iter()
            .filter_map(|term| Some(Given::new(Fact::define(table, term)?, Role::Definition)))
            .collect()
    }

    /// For each monomial that the leading term of an equality divides, multiplies the equality by
    /// the rest. The monomials that this brings in are treated in their turn.
    pub(super) fn multiply_identities(&mut self, atoms: &mut Atoms) {
        let table = atoms.table;
        let mut identities: Vec<(Term, [Fact; 2])> = self.basis.dependents().cloned().collect();
        for entry in
            atoms.relaxation.entries().filter(|entry| matches!(entry.origin, Origin::Given(_)))
        {
            let Some(opposite) = &entry.opposite else { continue };
            let terms = entry.fact.terms();
            let is_group = |term| matches!(*table.shape(term), Shape::Group(_));
            let defines_group = terms.clone().next_back().is_some_and(is_group);
            let leading = terms.max_by_key(|term| table.factors(*term).len());
            if let Some(leading) =
                leading.filter(|term| !defines_group && table.factors(*term).len() > 1)
            {
                identities.push((leading, [entry.fact.clone(), opposite.clone()]));
            }
        }
        let most = atoms.list.len() + MAX_NEW_COLUMNS;
        let mut column = 0;
        while column < atoms.list.len() && atoms.list.len() < most {
            let term = atoms.relaxation.term(column);
            let factors = table.factors(term);
            let divisor =
                identities.iter().filter(|_| factors.len() > 1).find_map(|(leading, halves)| {
                    let rest = without(factors.clone(), &table.factors(*leading))?;
                    Some((*leading, halves, monomial(table, rest)?))
                });
            if let Some((leading, halves, rest)) = divisor
                && Arc::make_mut(&mut self.multiplied).insert((leading, term))
                && let Some([a, b]) = Fact::multiples(table, halves, rest)
                && atoms.activate_all(&a.inequality().value)
            {
                atoms.relaxation.add(a, Some(b), Origin::Identity);
            }
            column += 1;
        }
    }
}

fn without(mut factors: Vec<Term>, divisor: &[Term]) -> Option<Vec<Term>> {
    for term in divisor {
        factors.remove(factors.iter().position(|factor| factor == term)?);
    }
    Some(factors)
}
