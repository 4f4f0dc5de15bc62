//! Linear forms read from formulas, and written back.

use std::collections::BTreeMap;

use opacert_model::{Expr, Graph, Id, Node, Rational};
use rustc_hash::FxHashMap;

use crate::linear::Linear;

/// A weighted sum of variables, given by their indices, plus a constant.
pub type Affine = Linear<usize>;

/// A weighted sum of atoms, plus a constant. An atom is a variable or a term that is not a sum.
pub type Form = Linear<Expr>;

impl Affine {
    /// `None` if the formula has a subterm that is not affine.
    pub fn of(graph: &Graph, value: Expr) -> Option<Self> {
        let mut forms: FxHashMap<Id, Self> = FxHashMap::default();
        for id in graph.reachable([value.0]) {
            let form = match graph.node(id) {
                Node::Constant(constant) => Self::constant(constant.clone()),
                Node::Variable(index) => Self::term(*index),
                Node::Hold(inner) => forms[&inner.0].clone(),
                Node::Sum(terms, constant) => {
                    let add =
                        |sum: Self, (weight, term): &(_, Expr)| sum.plus(weight, &forms[&term.0]);
                    terms.iter().fold(Self::constant(constant.clone()), add)
                }
                _ => return None,
            };
            forms.insert(id, form);
        }
        forms.remove(&value.0)
    }

    pub fn build(&self, graph: &mut Graph) -> Expr {
        let terms = self.weights.iter();
        let terms = terms.map(|(index, weight)| (weight.clone(), graph.variable(*index))).collect();
        graph.sum(terms, self.constant.clone())
    }
}

impl Form {
    /// The formula with its nested sums merged, so that equal terms cancel.
    pub fn of(graph: &Graph, value: Expr) -> Self {
        // A sum is younger than its terms, so taking the youngest first opens each sum only once.
        let (mut pending, mut form) = (BTreeMap::from([(value, Rational::ONE)]), Self::default());
        while let Some((term, weight)) = pending.pop_last() {
            match graph.node(term.0) {
                _ if weight.is_zero() => {}
                Node::Constant(value) => form.constant += weight * value,
                Node::Sum(parts, offset) => {
                    form.constant += &weight * offset;
                    for (factor, part) in parts {
                        *pending.entry(*part).or_default() += &weight * factor;
                    }
                }
                _ => drop(form.weights.insert(term, weight)),
            }
        }
        form
    }

    pub fn build(&self, graph: &mut Graph) -> Expr {
        let terms = self.weights.iter().map(|(atom, weight)| (weight.clone(), *atom));
        graph.sum(terms.collect(), self.constant.clone())
    }
}
