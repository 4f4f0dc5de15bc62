//! Formulas compiled for quick evaluation and reverse-mode gradients.

use std::ops::Range;

use opacert_model::{Graph, Id, Node, Relation};
use rustc_hash::FxHashMap;

use crate::Smooth;

/// Stands in for an infinite slope, such as that of a root at zero.
const STEEPEST: f64 = 1e12;
const LONG_SUM: usize = 32;
/// A sum's error, as a share of its terms' sizes.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

#[derive(Clone, Debug)]
enum Op {
    Variable(usize),
    /// A constant is a sum of no terms, and a held value one of a single term.
    Sum(Range<usize>, f64),
    Product(usize, usize),
    Apply(Smooth, usize),
    /// A sum of the one term w·g(a) and −w, with g and the slot of a.
    LessOne(Range<usize>, Smooth, usize),
    Max(Range<usize>),
    If(usize, usize, usize),
    Compare(usize, Relation),
    All(Range<usize>),
    Any(Range<usize>),
    Not(usize),
}

/// Some roots of a graph, with the values of the last evaluation.
///
/// A condition's value is its margin: positive where it holds with room, negative where it fails,
/// and at best zero for an equality. An undefined value is not finite.
#[derive(Clone, Debug)]
pub struct Tape {
    ops: Vec<Op>,
    /// The slots and weights that the ranges in `ops` point into.
    operands: Vec<(usize, f64)>,
    roots: Vec<usize>,
    values: Vec<f64>,
    truths: Vec<bool>,
    adjoints: Vec<f64>,
}

impl Tape {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Id>) -> Self {
        let roots: Vec<Id> = roots.into_iter().collect();
        let order = graph.reachable(roots.iter().copied());
        let slots: FxHashMap<Id, usize> = order.iter().copied().zip(0..).collect();
        let mut operands = Vec::new();
        let mut ops = Vec::with_capacity(order.len());
        for node in order.iter().map(|id| graph.node(*id)) {
            let first = operands.len();
            match node {
                Node::Sum(terms, _) => operands
                    .extend(terms.iter().map(|(weight, term)| (slots[&term.0], weight.to_f64()))),
                _ => operands.extend(node.children().iter().map(|child| (slots[child], 1.0))),
            }
            let (all, child) = (first..operands.len(), |index: usize| operands[first + index].0);
            ops.push(match node {
                Node::Constant(value) => Op::Sum(all, value.to_f64()),
                Node::Variable(index) => Op::Variable(*index),
                Node::Sum(terms, constant) => match (&terms[..], &ops[child(0)]) {
                    (
                        [(weight, _)],
                        &Op::Apply(function @ (Smooth::Exp | Smooth::Cos), argument),
                    ) if *weight == -constant => Op::LessOne(all, function, argument),
                    _ => Op::Sum(all, constant.to_f64()),
                },
                Node::Product(..) => Op::Product(child(0), child(1)),
                Node::Apply(function, _) => Op::Apply(function.into(), child(0)),
                Node::Max(_) => Op::Max(all),
                Node::If(..) => Op::If(child(0), child(1), child(2)),
                Node::Hold(_) => Op::Sum(all, 0.0),
                Node::Compare(_, relation) => Op::Compare(child(0), *relation),
                Node::All(_) => Op::All(all),
                Node::Any(_) => Op::Any(all),
                Node::Not(_) => Op::Not(child(0)),
            });
        }
        Self {
            roots: roots.iter().map(|root| slots[root]).collect(),
            values: vec![0.0; ops.len()],
            truths: vec![false; ops.len()],
            adjoints: vec![0.0; ops.len()],
            ops,
            operands,
        }
    }

    /// Evaluates every root with variable `i` at `point[i]`.
    pub fn run(&mut self, point: &[f64]) -> &mut Self {
        for slot in 0..self.ops.len() {
            let (values, truths) = (&self.values, &self.truths);
            let parts = |range: &Range<usize>| self.operands[range.clone()].iter();
            let extreme = |range, sign| self.extreme(range, sign).map(|part| values[part]);
            let (value, truth) = match &self.ops[slot] {
                Op::Variable(index) => (point[*index], false),
                Op::Sum(range, constant) if range.len() >= LONG_SUM => {
                    (constant + long_sum(&self.operands[range.clone()], values), false)
                }
                Op::Sum(range, constant) => {
                    let add = |sum, (part, weight): &(usize, f64)| sum + weight * values[*part];
                    (parts(range).fold(*constant, add), false)
                }
                Op::LessOne(range, function, argument) => {
                    (self.operands[range.start].1 * function.less_one(values[*argument]), false)
                }
                Op::Product(a, b) => (values[*a] * values[*b], false),
                Op::Apply(root @ Smooth::Power(_), argument) if self.is_lost_zero(*argument) => {
                    (root.value(0.0), false)
                }
                Op::Apply(function, argument) => (function.value(values[*argument]), false),
                Op::Max(range) => (extreme(range, 1.0).unwrap_or(f64::NAN), false),
                Op::If(condition, a, b) => {
                    (values[if truths[*condition] { *a } else { *b }], false)
                }
                Op::Compare(value, Relation::AtLeast) => (values[*value], values[*value] >= 0.0),
                Op::Compare(value, Relation::Above) => (values[*value], values[*value] > 0.0),
                Op::Compare(value, Relation::Equal) => {
                    (-values[*value].abs(), values[*value] == 0.0)
                }
                Op::All(range) => (
                    extreme(range, -1.0).unwrap_or(f64::INFINITY),
                    parts(range).all(|(part, _)| truths[*part]),
                ),
                Op::Any(range) => (
                    extreme(range, 1.0).unwrap_or(f64::NEG_INFINITY),
                    parts(range).any(|(part, _)| truths[*part]),
                ),
                Op::Not(condition) => (-values[*condition], !truths[*condition]),
            };
            (self.values[slot], self.truths[slot]) = (value, truth);
        }
        self
    }

    /// Whether a sum is negative by no more than its rounding, as 1 − sin² − cos² can be.
    fn is_lost_zero(&self, slot: usize) -> bool {
        let (Op::Sum(range, constant), value) = (&self.ops[slot], self.values[slot]) else {
            return false;
        };
        let sizes =
            self.operands[range.clone()].iter().map(|(part, by)| (by * self.values[*part]).abs());
        value < 0.0 && -value <= ROUNDING * (constant.abs() + sizes.sum::<f64>())
    }

    /// The slot of the largest part (sign 1) or the smallest (sign −1); an undefined part wins.
    fn extreme(&self, range: &Range<usize>, sign: f64) -> Option<usize> {
        self.operands[range.clone()].iter().map(|(part, _)| *part).reduce(|best, part| {
            let value = self.values[part];
            if sign * value > sign * self.values[best] || value.is_nan() { part } else { best }
        })
    }

    /// The value, or the margin, of the root with this position.
    pub fn value(&self, root: usize) -> f64 {
        self.values[self.roots[root]]
    }

    pub fn values(&self) -> impl Iterator<Item = f64> + '_ {
        self.roots.iter().map(|slot| self.values[*slot])
    }

    /// Whether the root with this position, a condition, holds.
    pub fn holds(&self, root: usize) -> bool {
        self.truths[self.roots[root]]
    }

    /// The gradient of a weighted sum of roots at the last point, which had so many variables.
    pub fn gradient(
        &mut self,
        weights: impl IntoIterator<Item = (usize, f64)>,
        variables: usize,
    ) -> Vec<f64> {
        let mut gradient = vec![0.0; variables];
        self.backward(weights, &mut gradient);
        gradient
    }

    /// Adds to `gradient` that of a weighted sum of roots, given by position, at the last point.
    pub fn backward(
        &mut self,
        weights: impl IntoIterator<Item = (usize, f64)>,
        gradient: &mut [f64],
    ) {
        let mut adjoints = std::mem::take(&mut self.adjoints);
        let mut end = 0;
        for (root, weight) in weights {
            adjoints[self.roots[root]] += weight;
            end = end.max(self.roots[root] + 1);
        }
        for slot in (0..end).rev() {
            let adjoint = std::mem::take(&mut adjoints[slot]);
            if adjoint == 0.0 {
                continue;
            }
            let mut pass = |to: usize, slope: f64| adjoints[to] += adjoint * slope;
            match &self.ops[slot] {
                Op::Variable(index) => gradient[*index] += adjoint,
                Op::Sum(range, _) | Op::LessOne(range, ..) => {
                    self.operands[range.clone()].iter().for_each(|&(part, by)| pass(part, by));
                }
                Op::Product(a, b) => {
                    pass(*a, self.values[*b]);
                    pass(*b, self.values[*a]);
                }
                Op::Apply(function, argument) => {
                    let slope = function.slope(self.values[*argument]);
                    let steepest = STEEPEST.copysign(slope);
                    pass(*argument, if slope.is_infinite() { steepest } else { slope });
                }
                Op::Max(range) | Op::Any(range) => {
                    self.extreme(range, 1.0).into_iter().for_each(|part| pass(part, 1.0));
                }
                Op::All(range) => {
                    self.extreme(range, -1.0).into_iter().for_each(|part| pass(part, 1.0))
                }
                Op::If(condition, a, b) => pass(if self.truths[*condition] { *a } else { *b }, 1.0),
                Op::Compare(value, Relation::Equal) => pass(*value, -self.values[*value].signum()),
                Op::Compare(source, _) => pass(*source, 1.0),
                Op::Not(condition) => pass(*condition, -1.0),
            }
        }
        self.adjoints = adjoints;
    }
}

/// In four strands, so that no addition waits for the one before.
fn long_sum(terms: &[(usize, f64)], values: &[f64]) -> f64 {
    let ((fours, rest), mut sums) = (terms.as_chunks::<4>(), [0.0; 4]);
    for four in fours {
        sums.iter_mut().zip(four).for_each(|(sum, (part, weight))| *sum += weight * values[*part]);
    }
    rest.iter().map(|(part, weight)| weight * values[*part]).chain(sums).sum()
}
