//! Finds the decoy's copy of each term of the secret run. A wrong match only makes bounds looser.
//!
//! The decoy's inputs are other formulas, so the copies differ at the bottom. They are matched from the top.

use std::sync::Arc;

use opacert_kernel::{Linear, Shape, Table, Term};
use opacert_model::{Function, Rational, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::monomial::two_factors;

/// Two terms look alike if so many levels do, down through their last parts.
const LEVELS: usize = 5;

/// Each pair in both directions.
#[derive(Clone, Default)]
pub struct Copies(Arc<FxHashMap<Term, Term>>);

type Kind = (std::mem::Discriminant<Shape>, Option<Function>);

impl Copies {
    /// Among the terms below the roots.
    pub fn find(table: &Table, variables: &[Variable], roots: Vec<Term>) -> Self {
        let (mut copies, mut of_decoy) = (Self::default(), FxHashSet::default());
        let terms = table.below(roots, |_| false);
        for (own, like) in variables.iter().enumerate() {
            let original = like.name.strip_suffix("_hat");
            if let Some(index) = variables.iter().position(|it| Some(&*it.name) == original) {
                copies.pair(table.variable(index), table.variable(own));
                of_decoy.insert(table.variable(own));
            }
        }
        let (mut by_look, mut starts) = (FxHashMap::<_, Vec<Term>>::default(), Vec::new());
        for term in terms {
            let parts = table.shape(term).parts();
            let is_decoys = |part: &Term| of_decoy.contains(part) || is_variable(table, *part);
            if parts.iter().any(|part| of_decoy.contains(part)) {
                // A term about both runs, such as their gap, is no copy.
                starts.extend(parts.iter().all(is_decoys).then_some(term));
                of_decoy.insert(term);
            } else if !parts.is_empty() {
                by_look.entry(look(table, term)).or_default().push(term);
            }
        }
        // The secret run has all its next states in the premise, and the decoy only those that the goal needs.
        for copy in starts.into_iter().rev() {
            if copies.of(copy).is_none()
                && let Some(alike) = by_look.get_mut(&look(table, copy))
                && let Some(term) =
                    std::iter::from_fn(|| alike.pop()).find(|it| copies.of(*it).is_none())
            {
                copies.pair_with_parts(table, term, copy);
            }
        }
        copies
    }

    pub fn of(&self, term: Term) -> Option<Term> {
        self.0.get(&term).copied()
    }

    fn pair(&mut self, a: Term, b: Term) {
        Arc::make_mut(&mut self.0).extend([(a, b), (b, a)]);
    }

    /// Both copies were built in the same order, so parts are matched from the last.
    fn pair_with_parts(&mut self, table: &Table, term: Term, copy: Term) {
        self.pair(term, copy);
        let mut pending = vec![[term, copy]];
        while let Some(pair) = pending.pop() {
            let [own, others] = pair.map(|term| parts(table, term));
            let is_shared =
                |term| own.iter().any(|it| it.0 == term) && others.iter().any(|it| it.0 == term);
            for (part, weight) in own.iter().rev() {
                let is_free = |term| self.of(term).is_none() && !is_shared(term);
                let is_like = |(other, its_weight): &&(Term, Rational)| {
                    its_weight == weight
                        && is_free(*other)
                        && kind(table, *other) == kind(table, *part)
                };
                if is_free(*part)
                    && !is_variable(table, *part)
                    && let Some((other, _)) = others.iter().rfind(is_like)
                {
                    self.pair(*part, *other);
                    pending.push([*part, *other]);
                }
            }
        }
    }
}

fn is_variable(table: &Table, term: Term) -> bool {
    matches!(*table.shape(term), Shape::Variable(_))
}

fn kind(table: &Table, term: Term) -> Kind {
    let shape = table.shape(term);
    let function =
        if let Shape::Apply(function, _) = &*shape { Some(function.clone()) } else { None };
    (std::mem::discriminant(&*shape), function)
}

fn parts(table: &Table, term: Term) -> Vec<(Term, Rational)> {
    match &*table.shape(term) {
        Shape::Group(sum) | Shape::Apply(_, sum) => sum.terms().to_vec(),
        Shape::Product(factors) => two_factors(table, factors).map(|it| (it, Rational::ONE)).into(),
        Shape::Max(sums) => sums.iter().flat_map(Linear::terms).cloned().collect(),
        Shape::If(_, a, b) => [a.terms(), b.terms()].concat(),
        Shape::Variable(_) | Shape::AtLeastZero(_) | Shape::All(_) => Vec::new(),
    }
}

fn look(table: &Table, term: Term) -> Vec<(Kind, Rational)> {
    let last = |(term, _): &(Term, Rational)| parts(table, *term).pop();
    let chain = std::iter::successors(Some((term, Rational::ONE)), last).take(LEVELS);
    chain.map(|(term, weight)| (kind(table, term), weight)).collect()
}
