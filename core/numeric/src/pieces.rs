//! Conditions taken apart into comparisons.

use opacert_model::{Cond, Expr, Graph, Node, Relation};

/// `value`, or its negative, compared with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub value: Expr,
    pub negated: bool,
    pub relation: Relation,
}

impl Constraint {
    pub fn sign(&self) -> f64 {
        if self.negated { -1.0 } else { 1.0 }
    }

    /// The ways in which a comparison holds, or fails.
    pub fn options(value: Expr, relation: Relation, holds: bool) -> Vec<Self> {
        let constraint = |negated, relation| Self { value, negated, relation };
        match (holds, relation) {
            (true, _) => vec![constraint(false, relation)],
            (false, Relation::AtLeast) => vec![constraint(true, Relation::Above)],
            (false, Relation::Above) => vec![constraint(true, Relation::AtLeast)],
            (false, Relation::Equal) => {
                [false, true].map(|side| constraint(side, Relation::Above)).into()
            }
        }
    }
}

/// The parts of a condition that are joined by `and`, in order and without repeats.
pub fn conjuncts(graph: &Graph, condition: Cond) -> Vec<Cond> {
    let (mut pending, mut found) = (vec![condition], Vec::new());
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(part) = pending.pop() {
        match graph.node(part.0) {
            _ if !seen.insert(part) => {}
            Node::All(parts) => pending.extend(parts.iter().rev()),
            _ => found.push(part),
        }
    }
    found
}

/// The condition as a union of intersections, or `None` if that takes more than `most` of them.
/// Some may be empty.
pub fn pieces(graph: &Graph, condition: Cond, most: usize) -> Option<Vec<Vec<Constraint>>> {
    pieces_where(graph, condition, true, most)
}

fn pieces_where(
    graph: &Graph,
    condition: Cond,
    holds: bool,
    most: usize,
) -> Option<Vec<Vec<Constraint>>> {
    let (parts, intersect) = match graph.node(condition.0) {
        Node::Compare(value, relation) => {
            let options = Constraint::options(*value, *relation, holds);
            return Some(options.into_iter().map(|option| vec![option]).collect());
        }
        Node::Not(inner) => return pieces_where(graph, *inner, !holds, most),
        Node::All(parts) => (parts, holds),
        Node::Any(parts) => (parts, !holds),
        _ => return None,
    };
    let mut union = if intersect { vec![Vec::new()] } else { Vec::new() };
    for part in parts {
        let more = pieces_where(graph, *part, holds, most)?;
        if !intersect {
            union.extend(more);
        } else if union.len() * more.len() <= most {
            let pairs = union.iter().flat_map(|a| more.iter().map(move |b| [&a[..], b].concat()));
            union = pairs.collect();
        } else {
            return None;
        }
    }
    (union.len() <= most).then_some(union)
}
