//! Conditions in negation normal form: `and` and `or` over comparisons, with no `not`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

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

    /// The formula that is compared with zero.
    pub fn signed(&self, graph: &mut Graph) -> Expr {
        if self.negated { graph.negated(self.value) } else { self.value }
    }
}

/// A set. A search may put its own form of a comparison in the leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Region<Leaf = Constraint> {
    Leaf(Leaf),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// A later part of an `and` matters only where the earlier ones hold, and of an `or` where they do not.
/// So a shared part is spelt out once: that a stage of an integrator is defined has all earlier stages as parts.
#[derive(Default)]
struct Known {
    truths: HashMap<Cond, bool>,
    order: Vec<Cond>,
}

impl Known {
    fn assume(&mut self, condition: Cond, truth: bool) {
        if let Entry::Vacant(entry) = self.truths.entry(condition) {
            entry.insert(truth);
            self.order.push(condition);
        }
    }

    fn forget_from(&mut self, place: usize) {
        self.order.drain(place..).for_each(|condition| _ = self.truths.remove(&condition));
    }
}

impl Region {
    /// Where the condition holds.
    pub fn of(graph: &Graph, condition: Cond) -> Self {
        Self::with_truth(graph, condition, true, &mut Known::default())
    }

    /// Pushes `not` down by De Morgan's laws.
    fn with_truth(graph: &Graph, condition: Cond, holds: bool, known: &mut Known) -> Self {
        match graph.node(condition.0) {
            node @ (Node::All(parts) | Node::Any(parts)) => {
                let join = |is_all, parts| if is_all { Self::All(parts) } else { Self::Any(parts) };
                if let Some(truth) = known.truths.get(&condition) {
                    return join(*truth == holds, Vec::new());
                }
                let is_all = matches!(node, Node::All(_)) == holds;
                let each = parts.iter().map(|part| {
                    let before = known.order.len();
                    let region = Self::with_truth(graph, *part, holds, known);
                    if matches!(region, Self::All(_)) != is_all {
                        known.forget_from(before);
                    }
                    known.assume(*part, is_all == holds);
                    region
                });
                let neutral = join(is_all, Vec::new());
                join(is_all, each.filter(|region| *region != neutral).collect())
            }
            Node::Not(inner) => Self::with_truth(graph, *inner, !holds, known),
            &Node::Compare(value, relation) => {
                let leaf = |negated, relation| Self::Leaf(Constraint { value, negated, relation });
                match relation {
                    _ if holds => leaf(false, relation),
                    Relation::AtLeast => leaf(true, Relation::Above),
                    Relation::Above => leaf(true, Relation::AtLeast),
                    Relation::Equal => {
                        Self::Any([false, true].map(|side| leaf(side, Relation::Above)).into())
                    }
                }
            }
            _ => unreachable!("a condition is one of the nodes above"),
        }
    }

    /// The region as a condition, in which `compare` builds each "formula, relation, zero".
    pub fn build(
        &self,
        graph: &mut Graph,
        compare: &mut impl FnMut(&mut Graph, Expr, Relation) -> Cond,
    ) -> Cond {
        match self {
            Self::Leaf(constraint) => {
                let value = constraint.signed(graph);
                compare(graph, value, constraint.relation)
            }
            Self::All(parts) | Self::Any(parts) => {
                let parts = parts.iter().map(|part| part.build(graph, compare)).collect();
                if matches!(self, Self::All(_)) { graph.all(parts) } else { graph.any(parts) }
            }
        }
    }

    /// The disjunctive normal form: a union of intersections, some of which may be empty. `None` if
    /// that takes more than `most` of them.
    pub fn pieces(&self, most: usize) -> Option<Vec<Vec<Constraint>>> {
        let within = |union: Vec<_>| (union.len() <= most).then_some(union);
        match self {
            Self::Leaf(constraint) => within(vec![vec![*constraint]]),
            Self::Any(parts) => parts.iter().try_fold(Vec::new(), |mut union, part| {
                union.extend(part.pieces(most)?);
                within(union)
            }),
            Self::All(parts) => parts.iter().try_fold(vec![Vec::new()], |union, part| {
                let more = part.pieces(most).filter(|more| union.len() * more.len() <= most)?;
                let pairs =
                    union.iter().flat_map(|a| more.iter().map(move |b| [&a[..], b].concat()));
                Some(pairs.collect())
            }),
        }
    }

    /// The same region with other leaves, which are made from left to right.
    pub fn map<Leaf>(&self, leaf: &mut impl FnMut(&Constraint) -> Leaf) -> Region<Leaf> {
        match self {
            Self::Leaf(constraint) => Region::Leaf(leaf(constraint)),
            Self::All(parts) => Region::All(parts.iter().map(|part| part.map(leaf)).collect()),
            Self::Any(parts) => Region::Any(parts.iter().map(|part| part.map(leaf)).collect()),
        }
    }
}
