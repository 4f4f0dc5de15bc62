//! One step of the system, x⁺ = f(x, u), and whether a run may take it.

use std::ops::Range;

use fastrand::Rng;
use opacert_model::{Cond, Expr, Graph, Instance, Problem};
use opacert_numeric::{Sampler, Tape};

use crate::sets::nearly_holds;
use crate::tuning::TOUCH;

/// The roots of the tape before those of the next state: the two conditions of a [`Step`].
const CONDITIONS: usize = 2;

/// One step as formulas, in a graph whose first variables are the states and then the inputs.
#[derive(Clone, Debug)]
pub struct Step {
    pub next: Vec<Expr>,
    /// Inputs are drawn from this set.
    pub input_allowed: Cond,
    /// What else the step must meet.
    pub stays: Cond,
}

impl Step {
    /// A secret run's step, which stays in the window. Declares the variables in a new instance.
    pub fn of(it: &mut Instance) -> Self {
        let (x, u) = (it.declare(&it.problem.states, ""), it.declare(&it.problem.inputs, ""));
        let next = it.next(&x, &u);
        Self { input_allowed: it.is_input(&x, &u), stays: it.in_window(&next), next }
    }
}

/// The system in floats. A *point* is a state and then an input.
#[derive(Clone, Debug)]
pub struct Plant {
    states: usize,
    ranges: Vec<(f64, f64)>,
    horizon: usize,
    step: Tape,
    inputs: Sampler,
}

impl Plant {
    /// For secret runs.
    pub fn new(problem: &Problem) -> Self {
        let mut it = Instance::new(problem);
        let step = Step::of(&mut it);
        Self::with_step(problem, &it.graph, &step)
    }

    /// For runs whose steps are the caller's own, as formulas in `graph`.
    pub fn with_step(problem: &Problem, graph: &Graph, step: &Step) -> Self {
        let variables = [&problem.states[..], &problem.inputs].concat();
        let ranges = variables.iter().map(|variable| &variable.range);
        let conditions = [step.input_allowed.0, step.stays.0].into_iter();
        Self {
            states: problem.states.len(),
            ranges: ranges.map(|range| (range.lower.to_f64(), range.upper.to_f64())).collect(),
            horizon: problem.horizon.unwrap_or(usize::MAX),
            step: Tape::new(graph, conditions.chain(step.next.iter().map(|next| next.0))),
            inputs: Sampler::new(graph, &variables, step.input_allowed),
        }
    }

    /// Where a point has its state.
    pub fn states(&self) -> Range<usize> {
        0..self.states
    }

    /// Where a point has its input.
    pub fn inputs(&self) -> Range<usize> {
        self.states..self.ranges.len()
    }

    /// The declared range of each entry of a point.
    pub fn ranges(&self) -> &[(f64, f64)] {
        &self.ranges
    }

    /// The size against which changes in an entry are measured. It is positive.
    pub fn scale(&self, entry: usize) -> f64 {
        let (lower, upper) = self.ranges[entry];
        if upper > lower { upper - lower } else { 1.0 }
    }

    /// The most steps of a run: `usize::MAX` without a horizon.
    pub fn horizon(&self) -> usize {
        self.horizon
    }

    /// The state at the front of `point`, with a random allowed input. Each of the input's
    /// coordinates is at an end of its range with probability `on_face`.
    pub fn with_input(&mut self, point: &[f64], on_face: f64, rng: &mut Rng) -> Option<Vec<f64>> {
        self.inputs.sample_with(rng, on_face, &point[..self.states])
    }

    /// The next state beside the same input, if the step is allowed and defined. A state that only
    /// touches an end of its range is put back onto it, so that rounding does not add up.
    pub fn successor(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let step = self.step.run(point);
        if !(0..CONDITIONS).all(|condition| nearly_holds(step, condition)) {
            return None;
        }
        let mut next = point.to_vec();
        for (state, value) in step.values().skip(CONDITIONS).enumerate() {
            let (lower, upper) = self.ranges[state];
            let inside = value.clamp(lower, upper);
            next[state] = if (inside - value).abs() <= TOUCH { inside } else { value };
        }
        next.iter().all(|value| value.is_finite()).then_some(next)
    }

    /// wᵀ·∂f/∂(x, u) at a point, by reverse-mode differentiation. `weights` has w at its front.
    pub fn pull_back(&mut self, point: &[f64], weights: &[f64]) -> Vec<f64> {
        let seeds = (CONDITIONS..).zip(weights[..self.states].iter().copied());
        self.step.run(point).gradient(seeds, self.ranges.len())
    }
}
