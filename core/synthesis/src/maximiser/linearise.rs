//! One smooth piece of a formula, to first order, with the rows that delimit the piece.

use std::rc::Rc;

use opacert_lp::Row;
use opacert_model::{Cond, Expr, Graph, Id, Node, Relation};
use opacert_numeric::Smooth;
use rustc_hash::FxHashMap;

use crate::tuning::{CANCELLED, NEAR_ZERO};

/// A weighted sum of formulas, plus a constant.
#[derive(Clone, Debug)]
pub struct Combination {
    pub terms: Vec<(f64, Expr)>,
    pub constant: f64,
}

/// A place at which a formula or a premise falls into cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fork {
    /// Which part of a `max` is the largest, or in which way a condition holds or fails.
    Part(Id),
    /// Whether the condition of an `if` is true.
    Truth(Id),
    /// Which row of a fact holds.
    Fact(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub fork: Fork,
    pub taken: usize,
    pub options: usize,
}

/// A set of choices, with one bit for each position in their list. The last bit stands for the rest.
pub type Choices = u128;

pub fn only(position: usize) -> Choices {
    1 << position.min(Choices::BITS as usize - 1)
}

/// A value and its gradient over the columns.
#[derive(Clone, Debug)]
pub struct Tangent {
    pub value: f64,
    pub slopes: Vec<f64>,
    pub rests_on: Choices,
}

impl Tangent {
    pub fn add(&mut self, factor: f64, other: &Self) {
        // What is left of terms that cancel is rounding, and a row would magnify it.
        let add = |sum: &mut f64, term: f64| {
            *sum = if (*sum + term).abs() < CANCELLED * term.abs() { 0.0 } else { *sum + term }
        };
        add(&mut self.value, factor * other.value);
        self.slopes
            .iter_mut()
            .zip(&other.slopes)
            .for_each(|(slope, other)| add(slope, factor * other));
        self.rests_on |= other.rests_on;
    }

    fn is_flat(&self) -> bool {
        self.slopes.iter().all(|slope| *slope == 0.0)
    }

    pub fn as_side(&self, at: &[f64], strict: bool, cause: Choices) -> Side {
        Side { rests_on: cause | self.rests_on, ..Side::new(self.row(at), strict, cause) }
    }

    /// The tangent plane at `at`, as a row over the columns.
    pub fn row(&self, at: &[f64]) -> Row<f64> {
        let weights: Vec<_> =
            self.slopes.iter().copied().enumerate().filter(|(_, slope)| *slope != 0.0).collect();
        let change: f64 = weights.iter().map(|(column, slope)| slope * at[*column]).sum();
        Row::at_least_zero(weights, self.value - change)
    }
}

/// A comparison with zero that holds on the piece.
#[derive(Clone, Debug)]
pub struct Side {
    pub row: Row<f64>,
    pub strict: bool,
    /// The choices that demand it, and all that it depends on.
    pub cause: Choices,
    pub rests_on: Choices,
    /// The fact whose first row it is.
    pub fact: Option<usize>,
}

impl Side {
    pub fn new(row: Row<f64>, strict: bool, cause: Choices) -> Self {
        Self { row, strict, cause, rests_on: cause, fact: None }
    }
}

/// The numbers of a graph's nodes in floats: a sum's weights and then its constant.
pub type Floats = FxHashMap<Id, Rc<[f64]>>;

pub struct Lineariser<'a> {
    pub graph: &'a Graph,
    pub floats: &'a mut Floats,
    /// The column of each variable that has one.
    pub columns: &'a [Option<usize>],
    pub at: &'a [f64],
    /// Forks that are not listed are settled as they fall at the point, and are added.
    pub choices: &'a mut Vec<Choice>,
    pub sides: Vec<Side>,
    /// Whether the piece is not affine.
    pub curved: bool,
    pub known: FxHashMap<Id, Rc<Tangent>>,
}

impl Lineariser<'_> {
    pub fn constant(&self, value: f64) -> Tangent {
        Tangent { value, slopes: vec![0.0; self.at.len()], rests_on: 0 }
    }

    /// The option that is taken at a fork: the one with the highest score, unless it is settled.
    pub fn choose(&mut self, fork: Fork, scores: &[f64]) -> (usize, Choices) {
        let position =
            self.choices.iter().position(|choice| choice.fork == fork).unwrap_or_else(|| {
                let taken =
                    (0..scores.len()).max_by(|a, b| scores[*a].total_cmp(&scores[*b])).unwrap_or(0);
                self.choices.push(Choice { fork, taken, options: scores.len() });
                self.choices.len() - 1
            });
        (self.choices[position].taken, only(position))
    }

    pub fn combination(&mut self, combination: &Combination) -> Tangent {
        let mut sum = self.constant(combination.constant);
        combination.terms.iter().for_each(|(weight, term)| sum.add(*weight, &self.tangent(*term)));
        sum
    }

    pub fn tangent(&mut self, value: Expr) -> Rc<Tangent> {
        if let Some(known) = self.known.get(&value.0) {
            return known.clone();
        }
        let tangent = Rc::new(self.derive(value.0));
        self.known.insert(value.0, tangent.clone());
        tangent
    }

    fn derive(&mut self, id: Id) -> Tangent {
        let (graph, mut result) = (self.graph, self.constant(0.0));
        match graph.node(id) {
            Node::Constant(value) => {
                result.value = self.floats.entry(id).or_insert_with(|| [value.to_f64()].into())[0]
            }
            Node::Variable(index) => {
                let column = self.columns[*index].expect("each variable in use has a column");
                (result.value, result.slopes[column]) = (self.at[column], 1.0);
            }
            Node::Sum(terms, constant) => {
                let exact = terms.iter().map(|(weight, _)| weight).chain([constant]);
                let floats = self
                    .floats
                    .entry(id)
                    .or_insert_with(|| exact.map(|number| number.to_f64()).collect())
                    .clone();
                result.value = floats[terms.len()];
                terms
                    .iter()
                    .zip(floats.iter())
                    .for_each(|((_, term), weight)| result.add(*weight, &self.tangent(*term)));
            }
            Node::Product(a, b) => {
                let (a, b) = (self.tangent(*a), self.tangent(*b));
                self.curved |= !a.is_flat() && !b.is_flat();
                result.add(a.value, &b);
                result.add(b.value, &a);
                result.value = a.value * b.value;
            }
            Node::Apply(function, argument) => {
                let (function, argument) = (Smooth::from(function), self.tangent(*argument));
                self.curved |= !argument.is_flat();
                let (inside, sloped) = match function {
                    Smooth::Power(power) if power > 0.0 => {
                        (argument.value.max(0.0), argument.value.max(NEAR_ZERO))
                    }
                    Smooth::Power(_) | Smooth::Ln => {
                        (argument.value.max(NEAR_ZERO), argument.value.max(NEAR_ZERO))
                    }
                    _ => (argument.value, argument.value),
                };
                result.add(function.slope(sloped), &argument);
                result.value = function.value(inside);
            }
            Node::Max(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.tangent(*part)).collect();
                let values: Vec<f64> = parts.iter().map(|part| part.value).collect();
                let (taken, cause) = self.choose(Fork::Part(id), &values);
                result.rests_on = cause;
                result.add(1.0, &parts[taken]);
                for other in (0..parts.len()).filter(|other| *other != taken) {
                    let mut lead = result.clone();
                    lead.add(-1.0, &parts[other]);
                    self.sides.push(lead.as_side(self.at, false, cause));
                }
            }
            Node::If(condition, then, otherwise) => {
                let scores = [false, true].map(|truth| self.margin(*condition, truth));
                let (truth, cause) = self.choose(Fork::Truth(condition.0), &scores);
                self.require(*condition, truth == 1, cause);
                result.rests_on = cause;
                result.add(1.0, &self.tangent(*if truth == 1 { then } else { otherwise }));
            }
            Node::Hold(value) => result.add(1.0, &self.tangent(*value)),
            _ => result.value = f64::NAN,
        }
        result
    }

    /// By how much a condition has this truth value. It is negative where it has the other.
    pub fn margin(&mut self, condition: Cond, truth: bool) -> f64 {
        let graph = self.graph;
        match graph.node(condition.0) {
            Node::Not(inner) => self.margin(*inner, !truth),
            Node::Compare(value, relation) => {
                let value = self.tangent(*value).value;
                let signed = if *relation == Relation::Equal { -value.abs() } else { value };
                let strict = (*relation == Relation::Above) == truth;
                (if truth { signed } else { -signed })
                    - if strict { f64::MIN_POSITIVE } else { 0.0 }
            }
            node @ (Node::All(parts) | Node::Any(parts)) => {
                let margins = parts.iter().map(|part| self.margin(*part, truth));
                if matches!(node, Node::All(_)) == truth {
                    margins.fold(f64::INFINITY, f64::min)
                } else {
                    margins.fold(f64::NEG_INFINITY, f64::max)
                }
            }
            _ => f64::NAN,
        }
    }

    /// Adds the sides that give a condition this truth value.
    pub fn require(&mut self, condition: Cond, truth: bool, cause: Choices) {
        let (graph, own) = (self.graph, Fork::Part(condition.0));
        match graph.node(condition.0) {
            Node::Not(inner) => self.require(*inner, !truth, cause),
            Node::Compare(value, relation) => {
                let (value, is_equality) = (self.tangent(*value), *relation == Relation::Equal);
                let (above, side) = if is_equality && !truth {
                    self.choose(own, &[-value.value, value.value])
                } else {
                    (usize::from(truth), 0)
                };
                let mut signed = self.constant(0.0);
                signed.add(if above == 1 { 1.0 } else { -1.0 }, &value);
                let mut side =
                    signed.as_side(self.at, (*relation == Relation::Above) == truth, cause | side);
                side.row.is_equality = is_equality && truth;
                self.sides.push(side);
            }
            node @ (Node::All(parts) | Node::Any(parts))
                if matches!(node, Node::All(_)) == truth =>
            {
                parts.iter().for_each(|part| self.require(*part, truth, cause));
            }
            Node::All(parts) | Node::Any(parts) if !parts.is_empty() => {
                let margins: Vec<f64> =
                    parts.iter().map(|part| self.margin(*part, truth)).collect();
                let (taken, way) = self.choose(own, &margins);
                self.require(parts[taken], truth, cause | way);
            }
            _ => self.sides.push(Side::new(Row::at_least_zero(Vec::new(), -1.0), false, cause)),
        }
    }
}
