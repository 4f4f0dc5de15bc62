//! Writes `max(a, b) <= c` in a set as `a <= c and b <= c`, and `max(a, b) >= c` with `or`.
//!
//! The set is the same, and so is where it is defined, since every part is kept. But a search sees
//! plain bounds in `abs(x) <= 1` or `min(t1, t2) >= 19`, which it can sample and fit.

use opacert_model::{Cond, Expr, Graph, Node, Rational, Relation};

/// Definitions can nest a `max` without end. Past these, the rest stays as it was written.
const DEPTH: usize = 8;
const PARTS: usize = 10_000;

pub(super) fn spread(graph: &mut Graph, set: Cond) -> Cond {
    Spreader { graph, parts_left: PARTS }.condition(set)
}

struct Spreader<'a> {
    graph: &'a mut Graph,
    parts_left: usize,
}

/// `weight * max(parts) + offset`, with a weight that is not zero.
struct Extreme {
    weight: Rational,
    parts: Vec<Expr>,
    offset: Rational,
}

impl Spreader<'_> {
    /// This goes no deeper than the set's own text.
    fn condition(&mut self, condition: Cond) -> Cond {
        match self.graph.node(condition.0).clone() {
            Node::All(parts) => {
                let parts = parts.into_iter().map(|part| self.condition(part)).collect();
                self.graph.all(parts)
            }
            Node::Any(parts) => {
                let parts = parts.into_iter().map(|part| self.condition(part)).collect();
                self.graph.any(parts)
            }
            Node::Not(inner) => {
                let inner = self.condition(inner);
                self.graph.not(inner)
            }
            Node::Compare(value, relation @ (Relation::AtLeast | Relation::Above)) => {
                self.comparison(value, relation, DEPTH)
            }
            _ => condition,
        }
    }

    fn comparison(&mut self, value: Expr, relation: Relation, depth: usize) -> Cond {
        let extreme =
            self.extreme(value).filter(|it| depth > 0 && it.parts.len() <= self.parts_left);
        let Some(Extreme { weight, parts, offset }) = extreme else {
            return self.graph.compare(value, relation);
        };
        self.parts_left -= parts.len();
        let each = parts.into_iter().map(|part| {
            let (factor, part) = self.graph.weighted(part);
            let value = self.graph.sum(vec![(&weight * factor, part)], offset.clone());
            self.comparison(value, relation, depth - 1)
        });
        let each = each.collect();
        if weight.is_positive() { self.graph.any(each) } else { self.graph.all(each) }
    }

    fn extreme(&self, mut value: Expr) -> Option<Extreme> {
        let (mut weight, mut offset) = (Rational::ONE, Rational::ZERO);
        for _ in 0..DEPTH {
            match self.graph.node(value.0) {
                Node::Max(parts) => return Some(Extreme { weight, parts: parts.clone(), offset }),
                Node::Sum(terms, constant) if terms.len() == 1 && !terms[0].0.is_zero() => {
                    offset += &weight * constant;
                    (weight, value) = (weight * &terms[0].0, terms[0].1);
                }
                _ => break,
            }
        }
        None
    }
}
