//! The system in floating point, with its walls.

use fastrand::Rng;
use opacert_model::{Instance, Problem, Rational, Witness};
use opacert_numeric::{Sampler, Tape};

use super::{Side, Wall};

/// A wall that is crossed by no more than this share of a range is only touched.
pub const ROUNDING: f64 = 1e-9;
/// How often a sampled coordinate is at an end of its range.
pub const ON_FACE: f64 = 0.6;
/// How many operations each half of the survey may spend, roughly.
const OPERATIONS: usize = 600_000;
/// Even a large system gets this many steps.
const LEAST_STEPS: usize = 1500;

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub states: Vec<Vec<f64>>,
    pub inputs: Vec<Vec<f64>>,
}

pub struct Plant<'a> {
    pub problem: &'a Problem,
    pub rng: Rng,
    /// How many more steps may be simulated.
    pub fuel: usize,
    pub ranges: Vec<(f64, f64)>,
    dynamics: Tape,
    /// The state set, and the window.
    sets: Tape,
    input_set: Tape,
    inputs: Sampler,
}

impl<'a> Plant<'a> {
    pub fn new(problem: &'a Problem, rng: Rng) -> Self {
        let mut it = Instance::new(problem);
        let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
        let allowed = it.is_input(&x, &u);
        let sets = [problem.sets.state, problem.sets.window.unwrap_or(problem.sets.state)];
        let ranges = problem.states.iter().map(|state| &state.range);
        Self {
            problem,
            rng,
            fuel: 0,
            ranges: ranges.map(|range| (range.lower.to_f64(), range.upper.to_f64())).collect(),
            dynamics: Tape::new(&problem.graph, problem.dynamics.iter().map(|next| next.0)),
            sets: Tape::new(&problem.graph, sets.map(|set| set.0)),
            input_set: Tape::new(&it.graph, [allowed.0]),
            inputs: Sampler::new(&it.graph, &it.variables, allowed),
        }
    }

    pub fn refuel(&mut self) {
        self.fuel = (OPERATIONS / (self.problem.graph.size() + 1)).max(LEAST_STEPS);
    }

    pub fn random_input(&mut self, state: &[f64]) -> Option<Vec<f64>> {
        Some(self.inputs.sample_with(&mut self.rng, ON_FACE, state)?.split_off(state.len()))
    }

    /// `None` if the input is not allowed at this state.
    pub fn step(&mut self, state: &[f64], input: &[f64]) -> Option<Vec<f64>> {
        self.fuel = self.fuel.saturating_sub(1);
        let point = [state, input].concat();
        let allowed = self.input_set.run(&point).value(0) >= -ROUNDING;
        let next: Vec<f64> = self.dynamics.run(&point).values().collect();
        (allowed && next.iter().all(|value| value.is_finite())).then_some(next)
    }

    /// The walls that a state lies beyond. One that only touches a bound is put back onto it.
    pub fn crossed(&mut self, state: &mut [f64], window: bool) -> Vec<Wall> {
        let mut walls = Vec::new();
        for (index, (value, &(lower, upper))) in state.iter_mut().zip(&self.ranges).enumerate() {
            let slack = ROUNDING * (upper - lower);
            let is_value = |mode: &Rational| (mode.to_f64() - *value).abs() <= slack;
            match &self.problem.states[index].values {
                Some(modes) if !modes.iter().any(is_value) => walls.push(Wall::Values(index)),
                _ if *value < lower - slack => walls.push(Wall::Bound(index, Side::Lower)),
                _ if *value > upper + slack => walls.push(Wall::Bound(index, Side::Upper)),
                _ => *value = value.clamp(lower, upper),
            }
        }
        self.sets.run(state);
        if self.sets.value(0) < -ROUNDING {
            walls.push(Wall::StateSet);
        } else if window && self.sets.value(1) < -ROUNDING {
            walls.push(Wall::Window);
        }
        walls
    }

    /// The squared distance from the middle of the ranges, each scaled to a width of 1.
    pub fn eccentricity(&self, state: &[f64]) -> f64 {
        let open = state.iter().zip(&self.ranges).filter(|(_, (lower, upper))| lower < upper);
        open.map(|(value, (lower, upper))| ((value - lower) / (upper - lower) - 0.5).powi(2)).sum()
    }

    /// The squared length of a step, with each range scaled to a width of 1.
    pub fn stride(&self, from: &[f64], to: &[f64]) -> f64 {
        let moves =
            from.iter().zip(to).zip(&self.ranges).filter(|(_, (lower, upper))| lower < upper);
        moves.map(|((from, to), (lower, upper))| ((to - from) / (upper - lower)).powi(2)).sum()
    }

    /// Whether the next state depends on an input.
    pub fn is_steered(&self) -> bool {
        let Problem { graph, dynamics, states, .. } = self.problem;
        let used = graph.variables_in(dynamics.iter().map(|next| next.0));
        used.into_iter().any(|variable| variable >= states.len())
    }

    /// Draws the states that a secret run may start from.
    pub fn secret_starts(&self) -> Sampler {
        let mut it = Instance::new(self.problem);
        let x = it.declare(&self.problem.states, "");
        let secret = it.is_secret_start(&x);
        Sampler::new(&it.graph, &it.variables, secret)
    }

    pub fn replay(&mut self, witness: &Witness) -> Run {
        let floats = |values: &[Rational]| values.iter().map(Rational::to_f64).collect::<Vec<_>>();
        let mut run = Run { states: vec![floats(&witness.start)], inputs: Vec::new() };
        for input in witness.inputs.iter().map(|input| floats(input)) {
            let Some(next) = self.step(&run.states[run.inputs.len()], &input) else { break };
            run.states.push(next);
            run.inputs.push(input);
        }
        run
    }
}
