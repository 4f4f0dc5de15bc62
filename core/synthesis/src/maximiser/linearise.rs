//! One smooth piece of a formula, to first order, with the rows that delimit the piece.

use std::cell::OnceCell;
use std::rc::Rc;

use opacert_lp::Row;
use opacert_model::{Cond, Expr, Graph, Id, Node, Relation};
use opacert_numeric::Smooth;
use rustc_hash::FxHashMap;

use crate::tuning::NEAR_ZERO;

/// A graph, with the numbers of its nodes in floats once they are needed.
pub struct Formulas {
    pub graph: Graph,
    numbers: Vec<OnceCell<Row>>,
}

impl Formulas {
    pub fn new(graph: Graph) -> Self {
        Self { numbers: vec![OnceCell::new(); graph.size()], graph }
    }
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

/// A formula to first order, and the choices that this rests on.
#[derive(Clone, Debug, Default)]
pub struct Tangent {
    /// Over the offsets from the point, so its constant is the formula's value.
    pub near: Row,
    pub rests_on: Choices,
}

impl Tangent {
    fn constant(value: f64, rests_on: Choices) -> Self {
        Self { near: Row::at_least_zero(Vec::new(), value), rests_on }
    }

    pub fn value(&self) -> f64 {
        self.near.constant
    }

    fn plus(mut self, factor: f64, other: &Self) -> Self {
        self.near.add(factor, &other.near);
        Self { rests_on: self.rests_on | other.rests_on, ..self }
    }

    /// The comparison with zero of its tangent plane at `at`.
    pub fn side(mut self, at: &[f64], strict: bool, cause: Choices) -> Side {
        self.near.constant -= self.near.change_along(at);
        Side { row: self.near, strict, cause, rests_on: cause | self.rests_on, fact: None }
    }
}

/// A row over the variables that is at or above zero on the piece.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub row: Row,
    pub strict: bool,
    /// The choices that demand it, and all that it depends on.
    pub cause: Choices,
    pub rests_on: Choices,
    /// The fact whose first row it is.
    pub fact: Option<usize>,
}

/// Forward-mode differentiation at a point, which takes one option at each fork.
pub struct Lineariser<'a> {
    pub formulas: &'a Formulas,
    pub at: &'a [f64],
    /// Forks that are not listed are settled as they fall at the point, and are added.
    pub choices: &'a mut Vec<Choice>,
    pub sides: Vec<Side>,
    /// Whether the piece is not affine.
    pub curved: bool,
    pub known: FxHashMap<Id, Rc<Tangent>>,
}

impl<'a> Lineariser<'a> {
    pub fn new(formulas: &'a Formulas, at: &'a [f64], choices: &'a mut Vec<Choice>) -> Self {
        let known = FxHashMap::with_capacity_and_hasher(48, Default::default());
        Self { formulas, at, choices, sides: Vec::new(), curved: false, known }
    }

    /// The option that is taken at a fork: the one with the highest score, unless it is settled.
    pub fn choose(&mut self, fork: Fork, scores: &[f64]) -> (usize, Choices) {
        let settled = self.choices.iter().position(|choice| choice.fork == fork);
        let position = settled.unwrap_or_else(|| {
            let best = (0..scores.len()).max_by(|a, b| scores[*a].total_cmp(&scores[*b]));
            self.choices.push(Choice { fork, taken: best.unwrap_or(0), options: scores.len() });
            self.choices.len() - 1
        });
        (self.choices[position].taken, only(position))
    }

    /// A row whose columns stand for formulas.
    pub fn sum(&mut self, row: &Row, term: impl Fn(usize) -> Expr) -> Tangent {
        let add = |sum: Tangent, &(at, weight): &_| sum.plus(weight, &self.tangent(term(at)));
        row.weights.iter().fold(Tangent::constant(row.constant, 0), add)
    }

    fn tangent(&mut self, value: Expr) -> Rc<Tangent> {
        if let Some(known) = self.known.get(&value.0) {
            return known.clone();
        }
        let tangent = Rc::new(self.derive(value.0));
        self.known.insert(value.0, tangent.clone());
        tangent
    }

    fn derive(&mut self, id: Id) -> Tangent {
        let Formulas { graph, numbers } = self.formulas;
        let is_moving = |tangent: &Tangent| !tangent.near.weights.is_empty();
        let (mut result, value) = match graph.node(id) {
            Node::Constant(value) => (Tangent::default(), value.to_f64()),
            Node::Variable(index) => {
                (Tangent { near: Row::offset(*index, 0.0), rests_on: 0 }, self.at[*index])
            }
            Node::Product(a, b) => {
                let (a, b) = (self.tangent(*a), self.tangent(*b));
                self.curved |= is_moving(&a) && is_moving(&b);
                (Tangent::default().plus(a.value(), &b).plus(b.value(), &a), a.value() * b.value())
            }
            Node::Apply(function, argument) => {
                let (function, argument) = (Smooth::from(function), self.tangent(*argument));
                self.curved |= is_moving(&argument);
                let [inside, sloped] = match function {
                    Smooth::Power(power) if power > 0.0 => [0.0, NEAR_ZERO],
                    Smooth::Power(_) | Smooth::Ln => [NEAR_ZERO; 2],
                    _ => [f64::NAN; 2],
                }
                .map(|least| argument.value().max(least));
                (Tangent::default().plus(function.slope(sloped), &argument), function.value(inside))
            }
            Node::Sum(terms, constant) => {
                let weights = terms.iter().map(|(weight, _)| weight.to_f64()).enumerate();
                let row = || Row::at_least_zero(weights.collect(), constant.to_f64());
                return self.sum(numbers[id.index()].get_or_init(row), |at| terms[at].1);
            }
            Node::Max(parts) => return self.largest(Fork::Part(id), parts),
            Node::If(condition, then, otherwise) => {
                let scores = [false, true].map(|truth| self.margin(*condition, truth));
                let (truth, cause) = self.choose(Fork::Truth(condition.0), &scores);
                self.require(*condition, truth == 1, cause);
                let taken = self.tangent(*[otherwise, then][truth]);
                return Tangent::constant(0.0, cause).plus(1.0, &taken);
            }
            Node::Hold(value) => return self.derive(value.0),
            _ => unreachable!("a value is one of the nodes above"),
        };
        result.near.constant = value;
        result
    }

    /// The part that is taken, with the sides on which it leads the others.
    fn largest(&mut self, fork: Fork, parts: &[Expr]) -> Tangent {
        let parts: Vec<_> = parts.iter().map(|part| self.tangent(*part)).collect();
        let values: Vec<f64> = parts.iter().map(|part| part.value()).collect();
        let (taken, cause) = self.choose(fork, &values);
        let largest = Tangent::constant(0.0, cause).plus(1.0, &parts[taken]);
        for other in (0..parts.len()).filter(|other| *other != taken) {
            self.sides.push(largest.clone().plus(-1.0, &parts[other]).side(self.at, false, cause));
        }
        largest
    }

    /// By how much a condition has this truth value. It is negative where it has the other.
    pub fn margin(&mut self, condition: Cond, truth: bool) -> f64 {
        match self.formulas.graph.node(condition.0) {
            Node::Not(inner) => self.margin(*inner, !truth),
            Node::Compare(value, relation) => {
                let value = self.tangent(*value).value();
                let signed = if *relation == Relation::Equal { -value.abs() } else { value };
                let strict = (*relation == Relation::Above) == truth;
                (if truth { signed } else { -signed }) - f64::from(strict) * f64::MIN_POSITIVE
            }
            node @ (Node::All(parts) | Node::Any(parts)) => {
                let margins = parts.iter().map(|part| self.margin(*part, truth));
                let (least, most) = opacert_plant::extent(margins);
                if matches!(node, Node::All(_)) == truth { least } else { most }
            }
            _ => unreachable!("a condition is one of the nodes above"),
        }
    }

    /// Adds the sides that give a condition this truth value.
    pub fn require(&mut self, condition: Cond, truth: bool, cause: Choices) {
        let (node, own) = (self.formulas.graph.node(condition.0), Fork::Part(condition.0));
        match node {
            Node::Not(inner) => self.require(*inner, !truth, cause),
            Node::Compare(value, relation) => {
                let (value, is_equality) = (self.tangent(*value), *relation == Relation::Equal);
                let (above, way) = match is_equality && !truth {
                    true => self.choose(own, &[-value.value(), value.value()]),
                    false => (usize::from(truth), 0),
                };
                let mut signed = Tangent::default().plus([-1.0, 1.0][above], &value);
                signed.near.is_equality = is_equality && truth;
                let strict = (*relation == Relation::Above) == truth;
                self.sides.push(signed.side(self.at, strict, cause | way));
            }
            Node::All(parts) | Node::Any(parts) if matches!(node, Node::All(_)) == truth => {
                parts.iter().for_each(|part| self.require(*part, truth, cause));
            }
            Node::All(parts) | Node::Any(parts) if !parts.is_empty() => {
                let margins: Vec<_> = parts.iter().map(|part| self.margin(*part, truth)).collect();
                let (taken, way) = self.choose(own, &margins);
                self.require(parts[taken], truth, cause | way);
            }
            _ => self.sides.push(Tangent::constant(-1.0, 0).side(self.at, false, cause)),
        }
    }
}
