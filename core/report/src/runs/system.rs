//! Steps the system in rational arithmetic, so that a run which only touches a wall stays inside.

use opacert_model::{
    Certificate, Cond, Evaluation, Expr, Graph, Instance, PRECISION, Problem, Rational, Variable,
};
use opacert_plant::distance;

use crate::{Error, markup::number};

/// A value with more bits than this is rounded to half as many, which keeps long runs quick.
const MOST_BITS: usize = 256;

/// States, and the inputs between them.
pub(crate) struct Run {
    pub states: Vec<Vec<Rational>>,
    pub inputs: Vec<Vec<Rational>>,
    /// Why it could not go on.
    pub ended: Option<String>,
}

impl Run {
    pub fn starting_at(start: Vec<Rational>) -> Self {
        Self { states: vec![start], inputs: Vec::new(), ended: None }
    }

    pub fn last(&self) -> &[Rational] {
        &self.states[self.inputs.len()]
    }

    pub fn push(&mut self, input: Vec<Rational>, next: Vec<Rational>) {
        self.inputs.push(input);
        self.states.push(next);
    }
}

/// The problem's functions and sets over one state and one input.
pub(crate) struct System<'a> {
    pub it: Instance<'a>,
    next: Vec<Expr>,
    outputs: Vec<Expr>,
    pub secret_start: Cond,
    pub secret: Cond,
    pub allowed: Cond,
    stays: Cond,
    stays_in_window: Cond,
}

impl<'a> System<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let mut it = Instance::new(problem);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        let next = it.next(&x, &u);
        Self {
            outputs: it.outputs(&x),
            secret_start: it.is_secret_start(&x),
            secret: it.set(problem.sets.secret, &x),
            allowed: it.is_input(&x, &u),
            stays: it.is_state(&next),
            stays_in_window: it.in_window(&next),
            next,
            it,
        }
    }

    /// What is too close to call counts as true.
    pub fn holds(&self, set: Cond, point: &[Rational]) -> bool {
        Evaluation::at_point(&self.it.graph, &[set.0], point, PRECISION).truth(set) != Some(false)
    }

    pub fn next(&self, state: &[Rational], input: &[Rational]) -> Option<Vec<Rational>> {
        values(&self.it.graph, &self.next, &[state, input].concat())
    }

    /// The next state of a secret run, or why there is none.
    pub fn step(&self, state: &[Rational], input: &[Rational]) -> Result<Vec<Rational>, String> {
        let (problem, point) = (self.it.problem, [state, input].concat());
        if !self.holds(self.allowed, &point) {
            return Err(outside(&problem.inputs, input, "the input", "the input set"));
        }
        let next = self.next(state, input).ok_or("the next state is undefined")?;
        if self.holds(self.stays_in_window, &point) {
            return Ok(next);
        }
        let set = if self.holds(self.stays, &point) { "the window" } else { "the state set" };
        Err(outside(&problem.states, &next, "the next state", set))
    }

    pub fn secret_run(&self, start: &[Rational], inputs: &[Vec<Rational>]) -> Result<Run, Error> {
        let mut run = Run::starting_at(start.to_vec());
        for (step, input) in inputs.iter().enumerate() {
            let next = self.step(run.last(), input);
            run.push(input.clone(), next.map_err(|reason| Error::NotARun { step, reason })?);
        }
        Ok(run)
    }

    /// The decoy that a certificate makes, for as long as its formulas are defined.
    pub fn decoy(&self, certificate: &Certificate, secret: &Run) -> Option<Run> {
        let start = self.of_certificate(certificate, &certificate.decoy_start, secret, &[], 0)?;
        let mut decoy = Run::starting_at(start);
        for step in 0..secret.inputs.len() {
            let law = &certificate.decoy_input;
            let input = self.of_certificate(certificate, law, secret, decoy.last(), step);
            let next = input.as_ref().and_then(|input| self.next(decoy.last(), input));
            let Some((input, next)) = input.zip(next) else { break };
            decoy.push(input, next);
        }
        Some(decoy)
    }

    /// Some of a certificate's formulas at a step of a secret run.
    pub fn of_certificate(
        &self,
        certificate: &Certificate,
        formulas: &[Expr],
        secret: &Run,
        decoy: &[Rational],
        step: usize,
    ) -> Option<Vec<Rational>> {
        let problem = self.it.problem;
        let mut point = secret.states[step].clone();
        point.extend(secret.inputs.get(step).into_iter().flatten().cloned());
        point.resize(problem.decoy_variable(0), Rational::ZERO);
        point.extend_from_slice(decoy);
        point.resize(problem.step_variable(), Rational::ZERO);
        point.push(Rational::from(step as i64));
        values(&certificate.graph, formulas, &point)
    }

    pub fn outputs(&self, state: &[Rational]) -> Option<Vec<Rational>> {
        values(&self.it.graph, &self.outputs, state)
    }

    /// The distance between two states' outputs that is compared with δ.
    pub fn distance(&self, state: &[Rational], other: &[Rational]) -> Option<f64> {
        let (outputs, others) = (self.outputs(state)?, self.outputs(other)?);
        let gaps = outputs.iter().zip(&others).map(|(a, b)| (a - b).to_f64());
        Some(distance(self.it.problem, gaps))
    }
}

fn values(graph: &Graph, formulas: &[Expr], point: &[Rational]) -> Option<Vec<Rational>> {
    let roots: Vec<_> = formulas.iter().map(|formula| formula.0).collect();
    let at_point = Evaluation::at_point(graph, &roots, point, PRECISION);
    let short = |value: Rational| {
        if value.bits() > MOST_BITS { value.round_down(MOST_BITS / 2) } else { value }
    };
    formulas.iter().map(|&formula| Some(short(at_point.value(formula)?.middle()))).collect()
}

/// Names the bound that a point breaks, if it is one of its variables' own.
pub(super) fn outside(variables: &[Variable], point: &[Rational], what: &str, set: &str) -> String {
    match variables.iter().zip(point).find(|(variable, value)| !variable.range.contains(value)) {
        Some((Variable { name, range, .. }, value)) => format!(
            "{what} has {name} = {}, outside [{}, {}]",
            number(value.to_f64(), 15),
            range.lower,
            range.upper
        ),
        None => format!("{what} is not in {set}"),
    }
}
