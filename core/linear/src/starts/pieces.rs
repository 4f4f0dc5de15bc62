//! A set as a union of intersections of half-spaces.

use opacert_lp::{Affine, Form};
use opacert_model::{Cond, Graph, Node, Relation};
use opacert_numeric::Region;

use crate::tuning::MOST_PIECES;

/// A comparison may hold so many `abs`, `max` and `min` in a row.
const MOST_MAXIMA: usize = 8;

/// `value ≥ 0`, or `value > 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Side {
    pub value: Affine,
    pub is_strict: bool,
}

impl Side {
    pub fn holds_at_zero(&self) -> bool {
        self.value.constant.is_positive() || !self.is_strict && self.value.constant.is_zero()
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.value.weights.keys().copied()
    }
}

/// `None` if the set is not piecewise linear, or has too many pieces. Some may be empty.
pub fn pieces(graph: &Graph, set: Cond) -> Option<Vec<Vec<Side>>> {
    union(graph, &Region::of(graph, set))
}

fn union(graph: &Graph, region: &Region) -> Option<Vec<Vec<Side>>> {
    match region {
        Region::All(parts) => join(true, parts.iter().map(|part| union(graph, part))),
        Region::Any(parts) => join(false, parts.iter().map(|part| union(graph, part))),
        Region::Leaf(leaf) => {
            let value = Form::of(graph, leaf.value);
            let value = if leaf.negated { value.negated() } else { value };
            let side = |value: &Form| at_least(graph, value, leaf.relation == Relation::Above, 0);
            let other = (leaf.relation == Relation::Equal).then(|| side(&value.negated()));
            join(true, [side(&value)].into_iter().chain(other))
        }
    }
}

/// A maximum with a positive weight needs one of its parts to be large enough, and one with a
/// negative weight needs all of them to be small enough.
fn at_least(graph: &Graph, value: &Form, is_strict: bool, depth: usize) -> Option<Vec<Vec<Side>>> {
    let mut affine = Affine::constant(value.constant.clone());
    for (atom, weight) in &value.weights {
        match graph.node(atom.0) {
            Node::Variable(index) => affine.add(weight, &Affine::term(*index)),
            Node::Max(parts) if depth < MOST_MAXIMA => {
                let each = parts.iter().map(|part| value.replacing(*atom, &Form::of(graph, *part)));
                return join(
                    weight.is_negative(),
                    each.map(|it| at_least(graph, &it, is_strict, depth + 1)),
                );
            }
            _ => return None,
        }
    }
    let side = Side { value: affine, is_strict };
    Some(match side.value.as_constant() {
        Some(_) => Vec::from_iter(side.holds_at_zero().then(Vec::new)),
        None => vec![vec![side]],
    })
}

fn join(
    is_intersection: bool,
    parts: impl Iterator<Item = Option<Vec<Vec<Side>>>>,
) -> Option<Vec<Vec<Side>>> {
    let mut all: Vec<Vec<Side>> = if is_intersection { vec![Vec::new()] } else { Vec::new() };
    for part in parts {
        match &part?[..] {
            [only] if is_intersection => {
                all.iter_mut().for_each(|piece| piece.extend_from_slice(only))
            }
            part if is_intersection => {
                all = all
                    .iter()
                    .flat_map(|a| part.iter().map(move |b| [&a[..], b].concat()))
                    .collect();
            }
            part => all.extend_from_slice(part),
        }
        (all.len() <= MOST_PIECES).then_some(())?;
    }
    Some(all)
}
