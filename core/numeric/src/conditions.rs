//! What a condition says on its face: a bound, or a list of values.

use opacert_lp::Affine;
use opacert_model::{Cond, Expr, Graph, Rational, Relation};

use crate::region::{Constraint, Region};

/// For a formula `weight · (variable − root)`: the variable, the root, and whether it rises.
pub fn threshold(graph: &Graph, value: Expr) -> Option<(usize, Rational, bool)> {
    let affine = Affine::of(graph, value).filter(|affine| affine.weights.len() == 1)?;
    let (variable, weight) = affine.weights.first_key_value()?;
    Some((*variable, -&affine.constant / weight, weight.is_positive()))
}

/// A variable's lead over an edge, or with `is_upper` its lag behind it, compared with zero.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub variable: usize,
    pub(crate) edge: f64,
    is_upper: bool,
    relation: Relation,
}

impl Bound {
    pub fn of(
        graph: &Graph,
        &Constraint { value, negated, relation }: &Constraint,
    ) -> Option<Self> {
        let (variable, edge, rises) = threshold(graph, value)?;
        Some(Self { variable, edge: edge.to_f64(), is_upper: rises == negated, relation })
    }

    /// What it leaves of a range. A strict edge is moved inward by `inset`.
    pub fn narrow(&self, (mut lower, mut upper): (f64, f64), inset: f64) -> (f64, f64) {
        let inset = if self.relation == Relation::Above { inset } else { 0.0 };
        if !self.is_upper || self.relation == Relation::Equal {
            lower = lower.max(self.edge + inset);
        }
        if self.is_upper || self.relation == Relation::Equal {
            upper = upper.min(self.edge - inset);
        }
        (lower, upper)
    }
}

/// Reads `v == a or v == b or ...` as the variable and its values, ascending.
pub fn listed_values(graph: &Graph, condition: Cond) -> Option<(usize, Vec<Rational>)> {
    let (mut pending, mut found) = (vec![Region::of(graph, condition)], Vec::new());
    while let Some(option) = pending.pop() {
        match option {
            Region::Any(options) => pending.extend(options),
            Region::Leaf(Constraint { value, relation: Relation::Equal, .. }) => {
                found.push(threshold(graph, value).map(|(variable, root, _)| (variable, root))?);
            }
            _ => return None,
        }
    }
    found.sort();
    found.dedup();
    let variable = found.first()?.0;
    let alone = found.iter().all(|(other, _)| *other == variable);
    alone.then(|| (variable, found.into_iter().map(|(_, value)| value).collect()))
}
