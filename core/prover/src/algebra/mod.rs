//! Polynomial reasoning: identities between products, and products of inequalities.
//!
//! Envelopes alone never close a bound that is tight on a whole face, and they lose the relation
//! between `x·u` and `x̂·u`.

mod basis;
mod cuts;
mod identities;
mod squares;

use std::collections::BTreeSet;
use std::sync::Arc;

use opacert_kernel::{Linear, Term};
use opacert_model::Variable;
use rustc_hash::FxHashSet;

use self::basis::Basis;
pub use self::cuts::Pool;
use crate::atoms::{Atoms, Kind};

/// All monomials in a few factors get columns, if they are no more than this many.
const MAX_COMPLETION: usize = 45;

#[derive(Clone, Default)]
pub struct Algebra {
    basis: Arc<Basis>,
    /// The number of columns when the basis was chosen.
    columns: usize,
    /// The equalities and monomials that have been multiplied, as the equality's leading term and
    /// the monomial that it divides.
    multiplied: Arc<FxHashSet<(Term, Term)>>,
    defined: Vec<Term>,
    /// The sums whose squares have been added.
    squared: Vec<Linear>,
}

impl Algebra {
    /// Relates the products to each other. Returns whether anything was added.
    pub fn link(&mut self, atoms: &mut Atoms) -> bool {
        if self.columns == atoms.list.len() {
            return false;
        }
        let rows = atoms.relaxation.entries().count();
        self.basis = Arc::new(Basis::of(atoms));
        self.multiply_identities(atoms);
        self.columns = atoms.list.len();
        atoms.relaxation.entries().count() > rows
    }

    /// Adds the monomials and differences that products of inequalities about these columns need.
    /// Returns the factors, in the basis, that they are made of.
    pub fn prepare(
        &mut self,
        atoms: &mut Atoms,
        variables: &[Variable],
        products: &[usize],
    ) -> Vec<Term> {
        let table = atoms.table;
        let monomials: Vec<_> = products.iter().map(|column| atoms.factors(*column)).collect();
        let factors: BTreeSet<Term> =
            monomials.iter().flatten().flat_map(|factor| self.basis.spanning(*factor)).collect();

        let signatures = atoms.signatures(variables);
        pair_factors(atoms, &signatures, products);
        monomials
            .iter()
            .filter(|monomial| monomial.len() > 2)
            .for_each(|monomial| add_mixtures(atoms, &signatures, monomial));
        let degree = monomials.iter().map(Vec::len).max().unwrap_or(0);
        let mut level = factors.clone();
        let mut count = 0;
        for _ in 1..degree {
            if count + level.len() * factors.len() / 2 > MAX_COMPLETION {
                break;
            }
            let times = |low: Term| factors.iter().map(move |factor| table.monomial(low, *factor));
            level = level.into_iter().flat_map(times).collect();
            count += level.len();
            level.iter().for_each(|monomial| _ = atoms.activate(*monomial));
        }
        self.columns = atoms.list.len();
        Vec::from_iter(factors)
    }
}

/// For a·b and c·d with a like c, bounds a − c and b − d, and gives a·d and c·b columns.
fn pair_factors(atoms: &mut Atoms, signatures: &[u64], products: &[usize]) {
    let factors_of = |column: usize| match &*atoms.list[column].kind {
        Kind::Product(spans) => Some(
            spans.map(|span| atoms.relaxation.spans[span].column.expect("a factor is a column")),
        ),
        _ => None,
    };
    let mut pairs = Vec::new();
    for (first, [a, b]) in
        products.iter().filter_map(|column| Some((*column, factors_of(*column)?)))
    {
        for (second, [c, d]) in
            (0..signatures.len()).filter_map(|column| Some((column, factors_of(column)?)))
        {
            let likeness = |c: usize, d: usize| {
                usize::from(signatures[a] == signatures[c])
                    + usize::from(signatures[b] == signatures[d])
            };
            let [c, d] = if likeness(c, d) >= likeness(d, c) { [c, d] } else { [d, c] };
            let needed = if products.contains(&second) { 1 } else { 2 };
            if first != second && likeness(c, d) >= needed {
                pairs.push((2 - likeness(c, d), [a, b, c, d]));
            }
        }
    }
    pairs.sort_unstable();
    for (_, [a, b, c, d]) in pairs.into_iter().take(2 * products.len()) {
        atoms.pair([a, c], None);
        atoms.pair([b, d], None);
        for (left, right) in [(a, d), (c, b)] {
            atoms.activate(
                atoms.table.monomial(atoms.relaxation.term(left), atoms.relaxation.term(right)),
            );
        }
    }
}

/// Gives columns to the monomials in which each factor is kept, left out, or changed for its copy.
fn add_mixtures(atoms: &mut Atoms, signatures: &[u64], monomial: &[Term]) {
    let mut mixtures: BTreeSet<Term> = BTreeSet::new();
    for factor in
        monomial.iter().filter_map(|factor| atoms.relaxation.column_of(*factor)).collect::<Vec<_>>()
    {
        let copy = (0..signatures.len())
            .find(|other| *other != factor && signatures.get(factor) == Some(&signatures[*other]));
        copy.into_iter().for_each(|copy| atoms.pair([factor, copy], None));
        let shorter = mixtures.clone();
        for term in [factor].into_iter().chain(copy).map(|column| atoms.relaxation.term(column)) {
            mixtures
                .extend(shorter.iter().map(|rest| atoms.table.monomial(*rest, term)).chain([term]));
        }
        if mixtures.len() > MAX_COMPLETION {
            return;
        }
    }
    mixtures.into_iter().for_each(|mixture| _ = atoms.activate(mixture));
}
