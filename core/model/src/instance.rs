//! The problem's sets and functions, applied to formulas of one's choice.

use crate::{Cond, Expr, Function, Graph, Norm, Notion, Problem, Rational, Relation, Variable};

/// A new graph in which copies of the system are laid out: a pair of states, or a whole run.
#[derive(Clone)]
pub struct Instance<'a> {
    pub problem: &'a Problem,
    pub graph: Graph,
    /// The graph's variables, by index.
    pub variables: Vec<Variable>,
}

impl<'a> Instance<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, graph: Graph::default(), variables: Vec::new() }
    }

    /// Adds variables like the given ones, with a suffix on their names.
    pub fn declare(&mut self, like: &[Variable], suffix: &str) -> Vec<Expr> {
        let first = self.variables.len();
        self.variables.extend(like.iter().map(|variable| variable.suffixed(suffix)));
        (first..self.variables.len()).map(|index| self.graph.variable(index)).collect()
    }

    pub fn constants(&mut self, values: &[Rational]) -> Vec<Expr> {
        values.iter().map(|value| self.graph.constant(value.clone())).collect()
    }

    /// Each value is in its variable's range, and is one of its values if it is a mode.
    pub fn in_ranges(&mut self, variables: &[Variable], values: &[Expr]) -> Cond {
        assert_eq!(variables.len(), values.len(), "one value per variable");
        let mut parts = Vec::new();
        for (variable, &value) in variables.iter().zip(values) {
            let [lower, upper] = [&variable.range.lower, &variable.range.upper]
                .map(|end| end.clone().map(|end| self.graph.constant(end)));
            parts.extend(lower.map(|lower| self.graph.relate(value, Relation::AtLeast, lower)));
            parts.extend(upper.map(|upper| self.graph.relate(upper, Relation::AtLeast, value)));
            if let Some(modes) = &variable.values {
                let modes = self.constants(modes).into_iter();
                let options = modes.map(|mode| self.graph.relate(value, Relation::Equal, mode));
                let options = options.collect();
                parts.push(self.graph.any(options));
            }
        }
        self.graph.all(parts)
    }

    /// One of the problem's sets as written, at a state.
    pub fn set(&mut self, set: Cond, x: &[Expr]) -> Cond {
        self.graph.import_condition(&self.problem.graph, set, x)
    }

    /// `x` is in X.
    pub fn is_state(&mut self, x: &[Expr]) -> Cond {
        let parts =
            vec![self.in_ranges(&self.problem.states, x), self.set(self.problem.sets.state, x)];
        self.graph.all(parts)
    }

    /// `x` is in W, and so in X.
    pub fn in_window(&mut self, x: &[Expr]) -> Cond {
        let mut parts = vec![self.is_state(x)];
        parts.extend(self.problem.sets.window.map(|window| self.set(window, x)));
        self.graph.all(parts)
    }

    /// `u` is in U at the state `x`.
    pub fn is_input(&mut self, x: &[Expr], u: &[Expr]) -> Cond {
        let allowed = self.set(self.problem.sets.input, &[x, u].concat());
        let parts = vec![self.in_ranges(&self.problem.inputs, u), allowed];
        self.graph.all(parts)
    }

    /// `input` is in U at the state `decoy`, and equals the secret run's `u` where that is observed.
    pub fn is_decoy_input(&mut self, decoy: &[Expr], input: &[Expr], u: &[Expr]) -> Cond {
        let mut allowed = vec![self.is_input(decoy, input)];
        for index in (0..u.len()).filter(|index| self.problem.observed[*index]) {
            allowed.push(self.graph.relate(input[index], Relation::Equal, u[index]));
        }
        self.graph.all(allowed)
    }

    /// A run that needs a decoy may start at `x`.
    pub fn is_secret_start(&mut self, x: &[Expr]) -> Cond {
        let sets = &self.problem.sets;
        let mut parts = vec![self.in_window(x), self.set(sets.initial, x)];
        if self.problem.notion == Notion::InitialState {
            parts.push(self.set(sets.secret, x));
        }
        self.graph.all(parts)
    }

    /// A decoy may start at `x`.
    pub fn is_decoy_start(&mut self, x: &[Expr]) -> Cond {
        let sets = &self.problem.sets;
        let mut parts = vec![self.is_state(x), self.set(sets.initial, x)];
        if self.problem.notion == Notion::InitialState {
            parts.push(self.set(sets.non_secret, x));
        }
        self.graph.all(parts)
    }

    /// f(x, u).
    pub fn next(&mut self, x: &[Expr], u: &[Expr]) -> Vec<Expr> {
        self.graph.import_values(&self.problem.graph, &self.problem.dynamics, &[x, u].concat())
    }

    /// h(x).
    pub fn outputs(&mut self, x: &[Expr]) -> Vec<Expr> {
        let outputs: Vec<Expr> = self.problem.outputs.iter().map(|output| output.value).collect();
        self.graph.import_values(&self.problem.graph, &outputs, x)
    }

    /// The outputs of two states are within δ.
    pub fn outputs_close(&mut self, x: &[Expr], decoy: &[Expr]) -> Cond {
        let (y, y_hat) = (self.outputs(x), self.outputs(decoy));
        self.are_close(&y, &y_hat)
    }

    /// Two lists of outputs are within δ.
    pub fn are_close(&mut self, y: &[Expr], y_hat: &[Expr]) -> Cond {
        let (problem, pairs) = (self.problem, y.iter().zip(y_hat));
        let gaps: Vec<Expr> = pairs.map(|(y, y_hat)| self.graph.difference(*y, *y_hat)).collect();
        let mut slacks = Vec::new();
        if problem.norm == Norm::Euclidean && gaps.len() > 1 && !problem.delta.is_zero() {
            let square = |gap| (-Rational::ONE, self.graph.apply(Function::Power(2.into()), gap));
            let squares = gaps.into_iter().map(square).collect();
            slacks.push(self.graph.sum(squares, problem.delta.pow(2)));
        } else {
            for (index, gap) in gaps.into_iter().enumerate() {
                for sign in [-Rational::ONE, Rational::ONE] {
                    slacks.push(self.graph.sum(vec![(sign, gap)], problem.precision_of(index)));
                }
            }
        }
        let parts = slacks.into_iter().map(|slack| self.graph.compare(slack, Relation::AtLeast));
        let parts = parts.collect();
        self.graph.all(parts)
    }
}
