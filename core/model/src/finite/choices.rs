//! Finitely many points that take in all of a set.

use crate::{Cond, Expr, Graph, Node, Problem, Rational, Relation, Unlisted, Variable};

/// Every combination of some values for each variable, numbered with the last one changing fastest.
#[derive(Debug)]
pub(super) struct Choices {
    values: Vec<Vec<Rational>>,
    pub count: usize,
}

impl Choices {
    const MOST: usize = 500_000;

    /// All are within the variables' ranges, and no such point of the set is missing. `first` is the
    /// index of the first variable.
    pub fn within(
        problem: &Problem,
        variables: &[Variable],
        first: usize,
        set: Cond,
    ) -> Result<Self, Unlisted> {
        let (mut values, mut count) = (Vec::new(), 1_usize);
        for (variable, index) in variables.iter().zip(first..) {
            let own = variable.range.as_point().map(|only| vec![only.clone()]);
            let all =
                pinned(&problem.graph, set, index).or(own).or_else(|| variable.values.clone());
            let mut all = as_set(all.ok_or_else(|| Unlisted::NotFinite(variable.name.clone()))?);
            all.retain(|value| variable.admits(value));
            count = count.saturating_mul(all.len());
            values.push(all);
        }
        (count <= Self::MOST)
            .then_some(Self { values, count })
            .ok_or(Unlisted::TooManyChoices(Self::MOST))
    }

    pub fn point(&self, mut index: usize) -> Vec<Rational> {
        let mut point = vec![Rational::ZERO; self.values.len()];
        for (coordinate, values) in point.iter_mut().zip(&self.values).rev() {
            (*coordinate, index) = (values[index % values.len()].clone(), index / values.len());
        }
        point
    }

    pub fn index_of(&self, point: &[Rational]) -> Option<usize> {
        let mut each = self.values.iter().zip(point);
        each.try_fold(0, |index, (all, own)| Some(index * all.len() + all.binary_search(own).ok()?))
    }
}

/// Values of which the variable has one wherever the set holds, if equations such as `x == 1` say so.
fn pinned(graph: &Graph, set: Cond, variable: usize) -> Option<Vec<Rational>> {
    let is_it = |value: Expr| *graph.node(value.0) == Node::Variable(variable);
    match graph.node(set.0) {
        Node::All(parts) => parts.iter().find_map(|part| pinned(graph, *part, variable)),
        Node::Any(parts) => {
            let each = parts.iter().map(|part| pinned(graph, *part, variable));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
        Node::Compare(value, Relation::Equal) => match graph.node(value.0) {
            Node::Sum(terms, constant) => match &terms[..] {
                [(weight, term)] if is_it(*term) && !weight.is_zero() => {
                    Some(vec![-constant / weight])
                }
                _ => None,
            },
            _ => is_it(*value).then(|| vec![Rational::ZERO]),
        },
        _ => None,
    }
}

pub(super) fn as_set<T: Ord>(mut list: Vec<T>) -> Vec<T> {
    list.sort_unstable();
    list.dedup();
    list
}
