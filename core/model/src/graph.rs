//! One hash-consed graph for formulas and conditions.
//!
//! A node's children come before it, so every traversal is a loop over ascending ids. Building
//! folds constants and does nothing else: `0*(1/x)` keeps its quotient, which must be defined.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Function, Interval, PRECISION, Rational};

/// Constants are not folded past this size, so that repeated squaring cannot fill the memory.
const MAX_FOLDED_BITS: usize = 2048;

/// A node's place in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(usize);

impl Id {
    pub fn index(self) -> usize {
        self.0
    }
}

/// A node whose value is a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(pub Id);

/// A node that is true or false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cond(pub Id);

/// How a value compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    AtLeast,
    Above,
    Equal,
}

impl Relation {
    pub fn holds_for(self, value: &Rational) -> bool {
        match self {
            Self::AtLeast => !value.is_negative(),
            Self::Above => value.is_positive(),
            Self::Equal => value.is_zero(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(Rational),
    Variable(usize),
    /// A weighted sum, plus a constant.
    Sum(Vec<(Rational, Expr)>, Rational),
    Product(Expr, Expr),
    Apply(Function, Expr),
    /// The largest of two or more. `relu`, `abs`, `min` and `clamp` are built from it.
    Max(Vec<Expr>),
    If(Cond, Expr, Expr),
    /// Its child's value, kept as one unknown and not multiplied out: a state along a run.
    Hold(Expr),
    /// A value compared with zero.
    Compare(Expr, Relation),
    All(Vec<Cond>),
    Any(Vec<Cond>),
    Not(Cond),
}

impl Node {
    /// Whether it is a term that is not linear in its parts.
    pub fn is_curved(&self) -> bool {
        matches!(self, Self::Product(..) | Self::Apply(..) | Self::Max(_) | Self::If(..))
    }

    pub fn children(&self) -> Vec<Id> {
        match self {
            Self::Constant(_) | Self::Variable(_) => Vec::new(),
            Self::Sum(terms, _) => terms.iter().map(|(_, term)| term.0).collect(),
            Self::Product(a, b) => vec![a.0, b.0],
            Self::Apply(_, a) | Self::Hold(a) | Self::Compare(a, _) => vec![a.0],
            Self::Max(parts) => parts.iter().map(|part| part.0).collect(),
            Self::If(condition, a, b) => vec![condition.0, a.0, b.0],
            Self::All(parts) | Self::Any(parts) => parts.iter().map(|part| part.0).collect(),
            Self::Not(condition) => vec![condition.0],
        }
    }
}

/// Clones share their nodes, since every query has one.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Arc<Node>>,
    ids: FxHashMap<Arc<Node>, Id>,
}

impl Graph {
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }

    /// The number of nodes; every id's index is below it.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The roots and all that they depend on, children first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut pending: Vec<Id> = roots.into_iter().collect();
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.node(id).children());
            }
        }
        let mut order: Vec<Id> = seen.into_iter().collect();
        order.sort_unstable();
        order
    }

    /// The indices of the variables that the roots mention, ascending.
    pub fn variables_in(&self, roots: impl IntoIterator<Item = Id>) -> Vec<usize> {
        let index =
            |id| if let Node::Variable(index) = self.node(id) { Some(*index) } else { None };
        let mut indices: Vec<usize> = self.reachable(roots).into_iter().filter_map(index).collect();
        indices.sort_unstable();
        indices
    }

    pub fn as_constant(&self, value: Expr) -> Option<&Rational> {
        if let Node::Constant(constant) = self.node(value.0) { Some(constant) } else { None }
    }

    /// The truth of a condition that is a constant.
    pub fn as_truth(&self, condition: Cond) -> Option<bool> {
        match self.node(condition.0) {
            Node::All(parts) if parts.is_empty() => Some(true),
            Node::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    fn intern(&mut self, node: Node) -> Id {
        *self.ids.entry(Arc::new(node)).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Id(self.nodes.len() - 1)
        })
    }

    fn small_constant(&self, value: Expr) -> Option<Rational> {
        self.as_constant(value).filter(|constant| constant.bits() <= MAX_FOLDED_BITS).cloned()
    }

    pub fn constant(&mut self, value: Rational) -> Expr {
        Expr(self.intern(Node::Constant(value)))
    }

    pub fn variable(&mut self, index: usize) -> Expr {
        Expr(self.intern(Node::Variable(index)))
    }

    pub fn sum(&mut self, terms: Vec<(Rational, Expr)>, mut constant: Rational) -> Expr {
        let mut kept = Vec::with_capacity(terms.len());
        for (weight, term) in terms {
            match self.small_constant(term) {
                Some(value) => constant += weight * value,
                None => kept.push((weight, term)),
            }
        }
        match kept.as_slice() {
            [] => self.constant(constant),
            [(weight, term)] if *weight == Rational::ONE && constant.is_zero() => *term,
            _ => Expr(self.intern(Node::Sum(kept, constant))),
        }
    }

    pub fn product(&mut self, a: Expr, b: Expr) -> Expr {
        match (self.small_constant(a), self.small_constant(b)) {
            (Some(factor), _) => self.scaled(factor, b),
            (_, Some(factor)) => self.scaled(factor, a),
            _ => Expr(self.intern(Node::Product(a, b))),
        }
    }

    pub fn apply(&mut self, function: Function, argument: Expr) -> Expr {
        let value = self
            .small_constant(argument)
            .and_then(|constant| function.enclose(&Interval::point(constant), PRECISION));
        match value.as_ref().and_then(Interval::as_point) {
            Some(exact) => self.constant(exact.clone()),
            None => Expr(self.intern(Node::Apply(function, argument))),
        }
    }

    /// # Panics
    /// If there are no parts.
    pub fn max(&mut self, parts: Vec<Expr>) -> Expr {
        let constants: Option<Vec<_>> = parts.iter().map(|part| self.as_constant(*part)).collect();
        match constants {
            Some(all) => self.constant(all.into_iter().max().expect("max has a part").clone()),
            None if parts.len() == 1 => parts[0],
            None => Expr(self.intern(Node::Max(parts))),
        }
    }

    pub fn choose(&mut self, condition: Cond, then: Expr, otherwise: Expr) -> Expr {
        match self.as_truth(condition) {
            Some(true) => then,
            Some(false) => otherwise,
            None => Expr(self.intern(Node::If(condition, then, otherwise))),
        }
    }

    pub fn hold(&mut self, value: Expr) -> Expr {
        if self.small_constant(value).is_some() {
            value
        } else {
            Expr(self.intern(Node::Hold(value)))
        }
    }

    pub fn truth(&mut self, value: bool) -> Cond {
        Cond(self.intern(if value { Node::All(Vec::new()) } else { Node::Any(Vec::new()) }))
    }

    /// `value` compared with zero.
    pub fn compare(&mut self, value: Expr, relation: Relation) -> Cond {
        match self.as_constant(value) {
            Some(constant) => self.truth(relation.holds_for(constant)),
            None => Cond(self.intern(Node::Compare(value, relation))),
        }
    }

    pub fn all(&mut self, parts: Vec<Cond>) -> Cond {
        self.join(parts, true, Node::All)
    }

    pub fn any(&mut self, parts: Vec<Cond>) -> Cond {
        self.join(parts, false, Node::Any)
    }

    fn join(&mut self, mut parts: Vec<Cond>, neutral: bool, node: fn(Vec<Cond>) -> Node) -> Cond {
        parts.retain(|part| self.as_truth(*part) != Some(neutral));
        parts.dedup();
        if let [only] = parts[..] { only } else { Cond(self.intern(node(parts))) }
    }

    pub fn not(&mut self, condition: Cond) -> Cond {
        match self.as_truth(condition) {
            Some(value) => self.truth(!value),
            None => Cond(self.intern(Node::Not(condition))),
        }
    }
}
