//! Recognises formulas that are affine in the variables, exactly.

use std::collections::BTreeMap;

use opacert_model::{Expr, Graph, Id, Node, Rational};
use rustc_hash::FxHashMap;

/// A weighted sum of variables, plus a constant. No weight is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    pub weights: BTreeMap<usize, Rational>,
    pub constant: Rational,
}

impl Affine {
    /// `None` if the formula has a subterm that is not affine.
    pub fn of(graph: &Graph, value: Expr) -> Option<Self> {
        let mut forms: FxHashMap<Id, Self> = FxHashMap::default();
        for id in graph.reachable([value.0]) {
            let mut form = Self::default();
            match graph.node(id) {
                Node::Constant(constant) => form.constant = constant.clone(),
                Node::Variable(index) => form.weights = [(*index, Rational::ONE)].into(),
                Node::Hold(inner) => form = forms[&inner.0].clone(),
                Node::Sum(terms, constant) => {
                    form.constant = constant.clone();
                    terms.iter().for_each(|(weight, term)| form.add(weight, &forms[&term.0]));
                }
                _ => return None,
            }
            forms.insert(id, form);
        }
        forms.remove(&value.0)
    }

    /// Adds `factor` times `other`.
    pub fn add(&mut self, factor: &Rational, other: &Self) {
        self.constant += factor * &other.constant;
        for (variable, weight) in &other.weights {
            let sum = self.weights.remove(variable).unwrap_or_default() + factor * weight;
            if !sum.is_zero() {
                self.weights.insert(*variable, sum);
            }
        }
    }
}
