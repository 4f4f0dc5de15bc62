//! Formulas as weighted sums of their variables.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::recurrence::Vector;
use crate::{Cond, Evaluation, Expr, Graph, Id, Interval, Node, PRECISION, Rational, Relation};

/// Enclosures of the weights, by variable. The constant is the weight of `None`.
#[derive(Clone, Default)]
pub(super) struct Affine(BTreeMap<Option<usize>, Interval>);

impl Affine {
    /// The affine ones among the roots and their parts. A constant may be irrational.
    pub fn all(graph: &Graph, roots: &[Id]) -> FxHashMap<Id, Self> {
        let values = Evaluation::new(graph, roots, &[], 2 * PRECISION);
        let mut forms: FxHashMap<Id, Self> = FxHashMap::default();
        let mut varies = vec![false; graph.size()];
        for id in graph.reachable(roots.iter().copied()) {
            let node = graph.node(id);
            // An `if` between two constants has an enclosure too, and is no constant.
            varies[id.index()] = matches!(node, Node::Variable(_))
                || node.children().iter().any(|child| varies[child.index()]);
            let constant = |part: Expr| values.value(part).filter(|_| !varies[part.0.index()]);
            let of = |part: &Expr| forms.get(&part.0);
            let times = |a: &Expr, b: &Expr| Some(Self::default().plus(constant(*a)?, of(b)?));
            let form = match (node, constant(Expr(id))) {
                (_, Some(value)) => Some(Self::one(None, value.clone())),
                (Node::Variable(index), _) => {
                    Some(Self::one(Some(*index), Interval::point(Rational::ONE)))
                }
                (Node::Sum(terms, constant), _) => {
                    let start = Self::one(None, Interval::point(constant.clone()));
                    terms.iter().try_fold(start, |sum, (weight, term)| {
                        Some(sum.plus(&Interval::point(weight.clone()), of(term)?))
                    })
                }
                (Node::Product(a, b), _) => times(a, b).or_else(|| times(b, a)),
                _ => None,
            };
            forms.extend(form.map(|form| (id, form)));
        }
        forms
    }

    fn one(key: Option<usize>, weight: Interval) -> Self {
        Self((!weight.is_zero()).then_some((key, weight)).into_iter().collect())
    }

    fn plus(mut self, factor: &Interval, other: &Self) -> Self {
        for (key, weight) in &other.0 {
            let term = weight.times(factor);
            self.0.entry(*key).and_modify(|sum| *sum = sum.plus(&term)).or_insert(term);
        }
        self
    }

    /// The weights of these variables, and then the constant.
    pub fn weights(&self, variables: std::ops::Range<usize>) -> Vector {
        let keys = variables.map(Some).chain([None]);
        keys.map(|key| self.0.get(&key).cloned().unwrap_or_default()).collect()
    }
}

/// Values such that the condition holds wherever all have their sign: `true` stands for above zero.
pub(super) fn sides(graph: &Graph, condition: Cond) -> Option<Vec<(Expr, bool)>> {
    let (mut open, mut sides) = (vec![(condition, true)], Vec::new());
    while let Some((condition, holds)) = open.pop() {
        match graph.node(condition.0) {
            Node::All(parts) if holds => open.extend(parts.iter().map(|part| (*part, true))),
            Node::Any(parts) if !holds => open.extend(parts.iter().map(|part| (*part, false))),
            Node::Not(inner) => open.push((*inner, !holds)),
            Node::Compare(value, Relation::AtLeast | Relation::Above) => {
                sides.push((*value, holds))
            }
            _ => return None,
        }
    }
    Some(sides)
}
