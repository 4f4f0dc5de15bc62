//! Linear forms read from formulas, and written back.

use std::collections::BTreeMap;

use opacert_model::{Expr, Graph, Node, Rational};

use crate::linear::Linear;

/// A weighted sum of variables, given by their indices, plus a constant.
pub type Affine = Linear<usize>;

/// A weighted sum of atoms, plus a constant. An atom is a variable or a term that is not a sum.
pub type Form = Linear<Expr>;

/// Merges nested sums, and with `opens_holds` those that are held too. Terms that cancel are
/// listed with a weight of zero.
fn flattened(graph: &Graph, value: Expr, opens_holds: bool) -> Form {
    // A sum is younger than its terms, so taking the youngest first opens each sum only once.
    let (mut pending, mut form) = (BTreeMap::from([(value, Rational::ONE)]), Form::default());
    while let Some((term, weight)) = pending.pop_last() {
        match graph.node(term.0) {
            Node::Constant(value) => form.constant += weight * value,
            Node::Hold(inner) if opens_holds => *pending.entry(*inner).or_default() += weight,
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

impl Affine {
    /// `None` if the formula has a subterm that is not affine.
    pub fn of(graph: &Graph, value: Expr) -> Option<Self> {
        flattened(graph, value, true).renamed(|atom| match graph.node(atom.0) {
            Node::Variable(index) => Some(*index),
            _ => None,
        })
    }

    pub fn build(&self, graph: &mut Graph) -> Expr {
        let terms = self.weights.iter();
        let terms = terms.map(|(index, weight)| (weight.clone(), graph.variable(*index))).collect();
        graph.sum(terms, self.constant.clone())
    }

    /// The same with these values for its variables.
    pub fn build_over(&self, graph: &mut Graph, values: &[Expr]) -> Expr {
        let terms = self.weights.iter().map(|(at, weight)| (weight.clone(), values[*at]));
        graph.sum(terms.collect(), self.constant.clone())
    }
}

impl Form {
    /// The formula with its nested sums merged, so that equal terms cancel.
    pub fn of(graph: &Graph, value: Expr) -> Self {
        let mut form = flattened(graph, value, false);
        form.weights.retain(|_, weight| !weight.is_zero());
        form
    }

    pub fn build(&self, graph: &mut Graph) -> Expr {
        let terms = self.weights.iter().map(|(atom, weight)| (weight.clone(), *atom));
        graph.sum(terms.collect(), self.constant.clone())
    }
}
