//! One step of the system, x⁺ = f(x, u), and whether a run may take it.

use std::ops::Range;

use fastrand::Rng;
use opacert_model::{Cond, Expr, Graph, Instance, Problem};
use opacert_numeric::{Constraint, Region, Sampler, Tape};

use crate::domain::Domain;
use crate::scale::{median, scattered};
use crate::sets::{gives_way, nearly_holds};
use crate::tuning::{SCALE_SAMPLES, TOUCH};

/// The roots of the tape: the two conditions of a [`Step`], the next state, and then the values
/// that `stays` compares with zero.
const INPUT_ALLOWED: usize = 0;
const STAYS: usize = 1;
const NEXT: usize = 2;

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
    /// Of the states. An end may be infinite.
    bounds: Vec<(f64, f64)>,
    horizon: usize,
    step: Tape,
    inputs: Sampler,
    scales: Vec<f64>,
    /// The comparisons of `stays`, each with its root.
    walls: Region<(Constraint, usize)>,
    /// For each root, by how much rounding may take it past a wall.
    leeway: Vec<f64>,
    work: usize,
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
        Self::in_domains(problem, graph, step, &Domain::each(problem, &variables))
    }

    /// The same for a caller who has the domains of the states and inputs.
    pub fn in_domains(problem: &Problem, graph: &Graph, step: &Step, domains: &[Domain]) -> Self {
        let variables = [&problem.states[..], &problem.inputs].concat();
        let ranges: Vec<_> = domains.iter().map(|domain| domain.usual).collect();
        let mut roots = vec![step.input_allowed.0, step.stays.0];
        roots.extend(step.next.iter().map(|next| next.0));
        let walls = Region::of(graph, step.stays).map(&mut |wall| {
            roots.push(wall.value.0);
            (*wall, roots.len() - 1)
        });
        let mut tape = Tape::new(graph, roots.iter().copied());
        let sizes = |point: &Vec<f64>| tape.run(point).values().map(f64::abs).collect();
        let sizes: Vec<Vec<f64>> = scattered(&ranges, SCALE_SAMPLES).iter().map(sizes).collect();
        // A comparison's size is its median, since the dynamics may blow up in a corner.
        let size = |root: usize| match root.checked_sub(NEXT) {
            Some(state) if state < step.next.len() => domains[state].scale(),
            _ => median(sizes.iter().map(|at| at[root])),
        };
        Self {
            states: problem.states.len(),
            bounds: domains[..problem.states.len()].iter().map(|domain| domain.range).collect(),
            horizon: problem.horizon.unwrap_or(usize::MAX),
            inputs: Sampler::new(graph, &variables, step.input_allowed),
            scales: domains.iter().map(Domain::scale).collect(),
            leeway: (0..roots.len()).map(|root| TOUCH * size(root)).collect(),
            step: tape,
            ranges,
            walls,
            work: 0,
        }
    }

    /// The same with `stays` taken as it is, for a caller who measures errors as small as rounding.
    pub fn without_leeway(self) -> Self {
        let leeway = self.leeway.iter().map(|leeway| leeway.min(TOUCH)).collect();
        Self { walls: Region::Any(Vec::new()), leeway, ..self }
    }

    /// Where a point has its state.
    pub fn states(&self) -> Range<usize> {
        0..self.states
    }

    /// Where a point has its input.
    pub fn inputs(&self) -> Range<usize> {
        self.states..self.ranges.len()
    }

    /// The box from which each entry of a point is drawn.
    pub fn ranges(&self) -> &[(f64, f64)] {
        &self.ranges
    }

    /// The size against which changes in an entry are measured. It is positive.
    pub fn scale(&self, entry: usize) -> f64 {
        self.scales[entry]
    }

    /// The squared distance between two states, in shares of their scales.
    pub fn stride(&self, from: &[f64], to: &[f64]) -> f64 {
        self.states().map(|at| ((to[at] - from[at]) / self.scale(at)).powi(2)).sum()
    }

    /// How many steps have been tried.
    pub fn work(&self) -> usize {
        self.work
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

    /// The next state beside the same input, if the step is allowed and defined.
    pub fn successor(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let next = self.successor_past_walls(point)?;
        (self.step.holds(STAYS) || gives_way(&self.walls, &self.step, &self.leeway)).then_some(next)
    }

    /// The same wherever an allowed input leads. A state that only touches an end of its range is
    /// put back onto it, so that rounding does not add up.
    pub fn successor_past_walls(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        self.work += 1;
        nearly_holds(self.step.run(point), INPUT_ALLOWED).then_some(())?;
        let mut next = point.to_vec();
        for (state, (lower, upper)) in self.states().zip(&self.bounds) {
            let value = self.step.value(NEXT + state);
            let inside = value.clamp(*lower, *upper);
            let touches = (inside - value).abs() <= self.leeway[NEXT + state];
            next[state] = if touches { inside } else { value };
        }
        next.iter().all(|value| value.is_finite()).then_some(next)
    }

    /// wᵀ·∂f/∂(x, u) at a point, by reverse-mode differentiation. `weights` has w at its front.
    pub fn pull_back(&mut self, point: &[f64], weights: &[f64]) -> Vec<f64> {
        let seeds = (NEXT..).zip(weights[..self.states].iter().copied());
        self.step.run(point).gradient(seeds, self.ranges.len())
    }

    /// The rows of ∂f/∂(x, u) at a point.
    pub fn jacobian(&mut self, point: &[f64]) -> Vec<Vec<f64>> {
        let step = self.step.run(point);
        (0..self.states).map(|state| step.gradient([(NEXT + state, 1.0)], point.len())).collect()
    }
}
