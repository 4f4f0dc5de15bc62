//! A graph in normal form, with bounds on each of its terms.
//!
//! A value is a linear form over atoms: variables, maxima, choices, products, functions and held
//! values. A condition has no `not`. Equal terms are one node, so they cancel.

use std::collections::BTreeMap;

use opacert_model::{Cond, Expr, Graph, Interval, Limits, Node, Rational, Relation};
use rustc_hash::FxHashMap;

use super::Form;
use super::facts::{Facts, Floor, Literal};
use crate::tolerance::BITS;

/// The parts of a maximum are compared pair by pair up to this many, and beyond it by their ranges.
const MOST_PAIRED: usize = 4;

#[derive(Clone, Debug)]
pub struct Terms {
    pub graph: Graph,
    /// The variables'.
    pub ranges: Vec<Limits>,
    /// The floors of each atom and of its negative.
    floors: BTreeMap<Expr, [Option<Floor>; 2]>,
    pub(super) facts: Facts,
    /// The opposite of each condition that an `if` tests.
    pub opposites: FxHashMap<Cond, Cond>,
}

impl Terms {
    pub fn new(ranges: Vec<Limits>) -> Self {
        Self {
            graph: Graph::default(),
            ranges,
            floors: BTreeMap::new(),
            facts: Facts::default(),
            opposites: FxHashMap::default(),
        }
    }

    pub fn variable(&mut self, index: usize) -> Form {
        if let Some(only) = self.ranges[index].as_point() {
            return Form::constant(only.clone());
        }
        let variable = self.graph.variable(index);
        self.admit(variable)
    }

    pub fn form(&self, value: Expr) -> Form {
        match self.graph.node(value.0) {
            Node::Constant(constant) => Form::constant(constant.clone()),
            Node::Sum(terms, constant) => Form {
                weights: terms.iter().map(|(weight, atom)| (*atom, weight.clone())).collect(),
                constant: constant.clone(),
            },
            _ => Form::term(value),
        }
    }

    pub fn forms(&self, values: &[Expr]) -> Vec<Form> {
        values.iter().map(|value| self.form(*value)).collect()
    }

    pub fn intern(&mut self, form: &Form) -> Expr {
        let terms = form.weights.iter().map(|(atom, weight)| (weight.clone(), *atom)).collect();
        self.graph.sum(terms, form.constant.clone())
    }

    /// The form of a node that was just built, whose bounds are noted if it is a new atom.
    pub(super) fn admit(&mut self, value: Expr) -> Form {
        let is_atom = !matches!(self.graph.node(value.0), Node::Constant(_) | Node::Sum(..));
        if is_atom && !self.floors.contains_key(&value) {
            self.bound(value);
        }
        self.form(value)
    }

    pub fn condition(&mut self, literal: &Literal) -> Cond {
        let value = self.intern(&literal.form);
        let relation = if literal.is_strict { Relation::Above } else { Relation::AtLeast };
        self.graph.compare(value, relation)
    }

    /// The literals that a comparison amounts to; none for other conditions.
    pub fn literals(&self, condition: Cond) -> Vec<Literal> {
        let Node::Compare(value, relation) = self.graph.node(condition.0) else {
            return Vec::new();
        };
        let form = self.form(*value);
        match relation {
            Relation::Equal => [form.negated(), form].map(Literal::at_least_zero).into(),
            _ => vec![Literal { form, is_strict: *relation == Relation::Above }],
        }
    }

    /// Bounds every atom again, in the light of the facts.
    pub(super) fn refresh(&mut self) {
        for atom in self.floors.keys().copied().collect::<Vec<_>>() {
            self.bound(atom);
        }
    }

    fn bound(&mut self, atom: Expr) {
        let ([below, above], term) = (self.floors_from_parts(atom), Form::term(atom));
        let best = |own: Option<Floor>, form| own.max(self.facts.floor(form))?.shortened();
        let floors = [best(below, &term), best(above, &term.negated())];
        self.floors.insert(atom, floors);
    }

    fn floors_from_parts(&self, atom: Expr) -> [Option<Floor>; 2] {
        let both = |value: &Expr| {
            let form = self.form(*value);
            [self.floor(&form), self.floor(&form.negated())]
        };
        let range = |value: &Expr| self.range(&self.form(*value));
        let enclosure = match self.graph.node(atom.0) {
            Node::Hold(value) => return both(value),
            Node::Max(parts) => {
                let pick = |[a, b]: [Option<Floor>; 2], [c, d]: [_; 2]| [a.max(c), b.min(d)];
                let [below, above] = parts.iter().map(both).reduce(pick).unwrap_or_default();
                // The larger of two is at least their mean, which is how `abs` is at least zero.
                let mean =
                    |[a, b]: [Form; 2]| a.plus(&Rational::ONE, &b).scaled(&Rational::new(1, 2));
                let pair = <[Expr; 2]>::try_from(&parts[..]).ok();
                let mean = pair.and_then(|pair| self.floor(&mean(pair.map(|it| self.form(it)))));
                return [below.max(mean), above];
            }
            Node::If(_, then, otherwise) => {
                let ([a, b], [c, d]) = (both(then), both(otherwise));
                return [a.min(c), b.min(d)];
            }
            Node::Variable(index) => {
                let Limits { lower, upper } = self.ranges[*index].clone();
                return [lower, upper.map(|end| -end)].map(|end| end.map(Floor::at));
            }
            Node::Product(a, b) => range(a).zip(range(b)).map(|(a, b)| a.times(&b)),
            Node::Apply(function, x) => range(x).and_then(|x| function.enclose(&x, BITS)),
            _ => None,
        };
        enclosure.map_or([None, None], |it| [it.lower, -it.upper].map(|end| Some(Floor::at(end))))
    }

    /// The floor that follows from those of the form's atoms, one by one.
    pub(super) fn floor_by_atoms(&self, form: &Form) -> Option<Floor> {
        form.weights.iter().try_fold(Floor::at(form.constant.clone()), |sum, (atom, weight)| {
            let floor = self.floors[atom][usize::from(weight.is_negative())].as_ref()?;
            let value = sum.value + weight.abs() * &floor.value;
            Some(Floor { value, is_strict: sum.is_strict || floor.is_strict })
        })
    }

    pub fn floor(&self, form: &Form) -> Option<Floor> {
        self.floor_by_atoms(form).max(self.facts.floor(form))
    }

    pub fn limits(&self, form: &Form) -> Limits {
        let lower = self.floor(form).map(|floor| floor.value);
        Limits { lower, upper: self.floor(&form.negated()).map(|floor| -floor.value) }
    }

    /// `None` if the form is not known to be bounded.
    pub fn range(&self, form: &Form) -> Option<Interval> {
        let Limits { lower, upper } = self.limits(form);
        Some(Interval::between(lower?, upper?))
    }

    pub fn is_sure(&self, literal: &Literal) -> bool {
        self.floor(&literal.form).is_some_and(|floor| floor.clears_zero(literal.is_strict))
    }

    /// The parts of a maximum, without those that never exceed another.
    pub fn contenders(&self, mut parts: Vec<Form>) -> Vec<Form> {
        if parts.len() > MOST_PAIRED {
            let floors: Vec<_> = parts.iter().map(|part| self.limits(part)).collect();
            let best = (0..parts.len()).max_by_key(|index| &floors[*index].lower).unwrap_or(0);
            let beaten =
                |limits: &Limits| limits.upper.is_some() && limits.upper <= floors[best].lower;
            let kept = parts.into_iter().enumerate();
            let kept = kept.filter(|(index, _)| *index == best || !beaten(&floors[*index]));
            return kept.map(|(_, part)| part).collect();
        }
        for index in (0..parts.len()).rev() {
            let part = parts.remove(index);
            let beats = |other: &Form| self.is_sure(&Literal::at_least_zero(other.minus(&part)));
            if !parts.iter().any(beats) {
                parts.insert(index, part);
            }
        }
        parts
    }

    /// The most by which `a` can exceed `b`.
    pub fn lead(&self, a: &Form, b: &Form) -> Option<Rational> {
        self.floor(&b.minus(a)).map(|floor| -floor.value)
    }
}
