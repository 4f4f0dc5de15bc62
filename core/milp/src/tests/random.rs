//! Seeded random formulas, on numbers so simple that ties are common.

use fastrand::Rng;
use opacert_model::{
    Cond, Expr, Function, Graph, Interval, Obligation, Query, Rational, Relation, Variable,
};

pub const VARIABLES: usize = 3;

pub struct Formulas {
    pub rng: Rng,
    pub graph: Graph,
    is_curved: bool,
    /// Earlier values, to be used again.
    made: Vec<Expr>,
}

pub fn functions() -> Vec<Function> {
    let powers = ["2", "3", "4", "1/2", "1/3", "3/2", "5/2", "-1", "-2", "-1/2"];
    let powers = powers.map(|exponent| Function::Power(exponent.parse().unwrap()));
    let named =
        [Function::Exp, Function::Ln, Function::Sin, Function::Cos, Function::Tan, Function::Tanh];
    named.into_iter().chain(powers).collect()
}

impl Formulas {
    pub fn new(seed: u64, is_curved: bool) -> Self {
        Self { rng: Rng::with_seed(seed), graph: Graph::default(), is_curved, made: Vec::new() }
    }

    /// A multiple of a half, from −2 to 2.
    pub fn number(&mut self) -> Rational {
        Rational::new(self.rng.i64(-4..=4), 2)
    }

    pub fn value(&mut self, depth: usize) -> Expr {
        if depth == 0 {
            let index = self.rng.usize(..VARIABLES + 2);
            let (number, old) = (self.number(), self.rng.choice(&self.made).copied());
            return match old {
                _ if index < VARIABLES => self.graph.variable(index),
                Some(old) if index == VARIABLES => old,
                _ => self.graph.constant(number),
            };
        }
        let (a, b, c) = (self.value(depth - 1), self.value(depth - 1), self.value(0));
        let value = match self.rng.usize(..if self.is_curved { 12 } else { 9 }) {
            0..=2 => {
                let (terms, constant) =
                    (vec![(self.number(), a), (self.number(), b)], self.number());
                self.graph.sum(terms, constant)
            }
            3 => self.graph.abs(a),
            4 => self.graph.max(vec![a, b, c]),
            5 => self.graph.clamp(a, c, b),
            6 => self.graph.relu(a),
            7 => self.graph.hold(a),
            8 => {
                let test = self.condition(1, depth - 1);
                self.graph.choose(test, a, b)
            }
            9 => self.graph.product(a, b),
            _ => self.graph.apply(self.rng.choice(functions()).unwrap(), a),
        };
        self.made.push(value);
        value
    }

    pub fn condition(&mut self, depth: usize, value_depth: usize) -> Cond {
        let kind = if depth == 0 { self.rng.usize(..5) } else { self.rng.usize(..10) };
        if kind < 5 {
            let relation = [Relation::AtLeast, Relation::Above, Relation::Equal][kind / 2];
            let (a, b) = (self.value(value_depth), self.value(0));
            return if self.rng.bool() {
                self.graph.relate(a, relation, b)
            } else {
                self.graph.relate(b, relation, a)
            };
        }
        let parts =
            vec![self.condition(depth - 1, value_depth), self.condition(depth - 1, value_depth)];
        match kind {
            5 | 6 => self.graph.all(parts),
            7 | 8 => self.graph.any(parts),
            _ => self.graph.not(parts[0]),
        }
    }

    /// Over variables from −2 to 2.
    pub fn query(&mut self, premise: Cond, conclusion: Cond) -> Query {
        let mut parts = vec![premise];
        for index in 0..VARIABLES {
            let variable = self.graph.variable(index);
            for sign in [-1, 1] {
                let slack = self.graph.sum(vec![(sign.into(), variable)], 2.into());
                parts.push(self.graph.compare(slack, Relation::AtLeast));
            }
        }
        let range = Interval::between((-2).into(), 2.into());
        let variable = |index| Variable::within(format!("x{index}"), range.clone());
        Query {
            obligation: Obligation::StepRelated,
            name: "random".into(),
            premise: self.graph.all(parts),
            graph: self.graph.clone(),
            variables: (0..VARIABLES).map(variable).collect(),
            conclusion,
            shown: Vec::new(),
            recurrence: None,
            listing: None,
            flow: None,
        }
    }

    pub fn point(&mut self) -> Vec<Rational> {
        (0..VARIABLES).map(|_| self.number()).collect()
    }
}
