//! The same formulas with like products written alike, so that an enclosure's error in one cancels in the other.

use rustc_hash::FxHashMap;

use crate::{Expr, Function, Graph, Id, Node, Rational};

/// A longer factor is not multiplied out.
const MOST_TERMS: usize = 4;

type Terms = Vec<(Rational, Expr)>;

impl Graph {
    /// Formulas with the roots' values. Numbers are taken out of products, and a product of sums is
    /// multiplied out if another product has one of its terms, as (g − d)·x is beside g·x.
    pub(crate) fn with_like_products(&mut self, roots: &[Expr]) -> Vec<Expr> {
        let plain = self.rewritten(roots, &FxHashMap::default());
        let mut counts = FxHashMap::default();
        for id in self.reachable(plain.iter().map(|root| root.0)) {
            if let Node::Product(a, b) = self.node(id) {
                self.monomials(*a, *b)
                    .into_iter()
                    .for_each(|it| *counts.entry(it).or_default() += 1);
            }
        }
        self.rewritten(&plain, &counts)
    }

    fn rewritten(&mut self, roots: &[Expr], counts: &FxHashMap<[Expr; 2], usize>) -> Vec<Expr> {
        let mut new: FxHashMap<Id, Id> = FxHashMap::default();
        for id in self.reachable(roots.iter().map(|root| root.0)) {
            let rewritten = match self.node(id).clone() {
                Node::Product(a, b) => {
                    let is_shared = |it: &[Expr; 2]| counts.get(it).is_some_and(|count| *count > 1);
                    let spreads = self.monomials(a, b).iter().any(is_shared);
                    self.like_product([a, b].map(|it| Expr(new[&it.0])), spreads).0
                }
                Node::Sum(terms, constant) => {
                    let each = terms.into_iter().map(|(weight, term)| {
                        let (factor, bare) = self.weighted(Expr(new[&term.0]));
                        (weight * factor, bare)
                    });
                    let terms = each.collect();
                    self.sum(terms, constant).0
                }
                node => self.rebuilt(&node, |child| new[&child]),
            };
            new.insert(id, rewritten);
        }
        roots.iter().map(|root| Expr(new[&root.0])).collect()
    }

    /// A factor as a sum: its own terms if it is a short sum and is to be taken apart.
    fn terms_of(&self, factor: Expr, spreads: bool) -> (Terms, Rational) {
        match self.node(factor.0) {
            Node::Sum(terms, constant) if spreads && terms.len() <= MOST_TERMS => {
                (terms.clone(), constant.clone())
            }
            _ => (vec![self.weighted(factor)], Rational::ZERO),
        }
    }

    fn monomials(&self, a: Expr, b: Expr) -> Vec<[Expr; 2]> {
        let [first, second] = [a, b].map(|factor| self.terms_of(factor, a != b).0);
        first
            .iter()
            .flat_map(|(_, a)| second.iter().map(move |(_, b)| [*a.min(b), *a.max(b)]))
            .collect()
    }

    /// x/(w·x + c) as 1/w − (c/w)/(w·x + c), which has x only once; also where x is a factor of the numerator.
    fn saturating(&mut self, above: Expr, reciprocal: Expr) -> Option<Expr> {
        let Node::Apply(Function::Power(exponent), below) = self.node(reciprocal.0) else {
            return None;
        };
        let Node::Sum(terms, c) = self.node(below.0) else { return None };
        let [(w, x)] = &terms[..] else { return None };
        (*exponent == -Rational::ONE && !w.is_zero()).then_some(())?;
        let other = match self.node(above.0) {
            _ if above == *x => None,
            Node::Product(a, b) if a == x || b == x => Some(if a == x { *b } else { *a }),
            _ => return None,
        };
        let share = self.sum(vec![(-(c / w), reciprocal)], Rational::ONE / w);
        Some(other.map_or(share, |other| self.product(other, share)))
    }

    fn like_product(&mut self, [a, b]: [Expr; 2], spreads: bool) -> Expr {
        let [(first, c), (second, d)] =
            [a, b].map(|factor| self.terms_of(factor, spreads && a != b));
        let mut terms = Terms::new();
        for ((v, x), (w, y)) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
            let product =
                self.saturating(*x, *y).unwrap_or_else(|| self.product(*x.min(y), *x.max(y)));
            terms.push((v * w, product));
        }
        for (own, constant) in [(first, &d), (second, &c)].into_iter().filter(|it| !it.1.is_zero())
        {
            terms.extend(own.into_iter().map(|(weight, term)| (weight * constant, term)));
        }
        self.sum(terms, c * d)
    }
}
