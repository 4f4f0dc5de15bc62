//! Steps the system in rational arithmetic, so that a run which only touches a wall stays inside.

use std::cell::RefCell;

use opacert_model::{
    Cond, Evaluation, Expr, Graph, Instance, Interval, PRECISION, Problem, Rational, Variable,
};

use crate::plant::{Plant, Step};
use crate::run::{Trace, floats};

/// A value with more bits than this is rounded to half as many, which keeps long runs quick.
const MOST_BITS: usize = 256;

/// The problem's functions and sets over a point: a state, and then an input.
pub struct ExactPlant<'a> {
    pub it: Instance<'a>,
    pub step: Step,
    pub secret_start: Cond,
    pub secret: Cond,
    /// The step stays in the state set, if not in the window.
    pub stays_a_state: Cond,
    outputs: Vec<Expr>,
    /// If set, this takes the steps.
    rounded: Option<RefCell<Plant>>,
}

impl<'a> ExactPlant<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let mut it = Instance::new(problem);
        let step = Step::of(&mut it);
        let x: Vec<_> = (0..problem.states.len()).map(|at| it.graph.variable(at)).collect();
        Self {
            secret_start: it.is_secret_start(&x),
            secret: it.set(problem.sets.secret, &x),
            stays_a_state: it.is_state(&step.next),
            outputs: it.outputs(&x),
            rounded: None,
            step,
            it,
        }
    }

    /// The same with its steps taken in floats, which is far quicker and good enough to draw.
    pub fn rounded(self) -> Self {
        let plant = Plant::with_step(self.it.problem, &self.it.graph, &self.step);
        Self { rounded: Some(plant.into()), ..self }
    }

    /// What is too close to call counts as true.
    pub fn holds(&self, set: Cond, point: &[Rational]) -> bool {
        Evaluation::at_point(&self.it.graph, &[set.0], point, PRECISION).truth(set) != Some(false)
    }

    /// Whether a secret run may take this step.
    pub fn allows(&self, state: &[Rational], input: &[Rational]) -> bool {
        let point = [state, input].concat();
        if let Some(plant) = &self.rounded {
            return plant.borrow_mut().successor(&floats(&point)).is_some();
        }
        self.holds(self.step.input_allowed, &point) && self.holds(self.step.stays, &point)
    }

    /// Whether or not the step is allowed; but a [rounded](Self::rounded) one needs an allowed input.
    pub fn next(&self, point: &[Rational]) -> Option<Vec<Rational>> {
        let Some(plant) = &self.rounded else {
            return exact_values(&self.it.graph, &self.step.next, point);
        };
        let next = plant.borrow_mut().successor_past_walls(&floats(point))?;
        next[..self.step.next.len()].iter().map(|value| Rational::from_f64(*value)).collect()
    }

    /// The run for as long as `input` has one for it and its steps are defined, allowed or not.
    pub fn run(
        &self,
        start: Vec<Rational>,
        mut input: impl FnMut(&Trace<Rational>) -> Option<Vec<Rational>>,
    ) -> Trace<Rational> {
        let mut run = Trace::starting_at(start);
        while let Some(input) = input(&run)
            && let Some(next) = self.next(&[run.last(), &input].concat())
        {
            run.inputs.push(input);
            run.states.push(next);
        }
        let outputs = |state: &Vec<_>| exact_values(&self.it.graph, &self.outputs, state);
        Trace { outputs: run.states.iter().map_while(outputs).collect(), ..run }
    }
}

/// The formulas at a point. `None` if one is undefined.
pub fn enclosures(
    graph: &Graph,
    formulas: &[Expr],
    point: &[Rational],
    precision: usize,
) -> Option<Vec<Interval>> {
    let roots: Vec<_> = formulas.iter().map(|formula| formula.0).collect();
    let at_point = Evaluation::at_point(graph, &roots, point, precision);
    formulas.iter().map(|formula| at_point.value(*formula).cloned()).collect()
}

/// The same as numbers, which are exact unless they are irrational or long.
pub fn exact_values(graph: &Graph, formulas: &[Expr], point: &[Rational]) -> Option<Vec<Rational>> {
    let short = |value: Rational| {
        if value.bits() > MOST_BITS { value.round_down(MOST_BITS / 2) } else { value }
    };
    Some(
        enclosures(graph, formulas, point, PRECISION)?
            .iter()
            .map(|it| short(it.middle()))
            .collect(),
    )
}

/// The point in decimals of so many digits, with each mode at the nearest of its values.
pub fn exact_point(variables: &[Variable], point: &[f64], digits: usize) -> Option<Vec<Rational>> {
    let values = variables.iter().zip(point).map(|(variable, value)| {
        let value = Rational::from_f64_rounded(*value, digits)?;
        let modes = variable.values.iter().flatten();
        Some(modes.min_by_key(|mode| (*mode - &value).abs()).cloned().unwrap_or(value))
    });
    values.collect()
}
