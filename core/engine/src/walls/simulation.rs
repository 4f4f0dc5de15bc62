//! The plant with no walls, and the walls that a state lies beyond.

use fastrand::Rng;
use opacert_model::{Instance, Problem, Rational, Witness};
use opacert_numeric::Tape;
use opacert_plant::{Plant, Run, Step};

use super::wall::{Side, Wall};

/// A wall is named only if it is crossed by more than this: a share of the range for a bound, and
/// else in the wall's own units. That is well above what a sampled start may miss its set by.
pub const CLEARLY: f64 = 1e-9;
/// How often a sampled coordinate is at an end of its range.
pub const ON_FACE: f64 = 0.6;
/// How many operations each half of the survey may spend, roughly.
const OPERATIONS: usize = 600_000;
/// Even a large system gets this many steps.
const LEAST_STEPS: usize = 1500;

pub struct Simulation<'a> {
    pub problem: &'a Problem,
    pub plant: Plant,
    pub rng: Rng,
    /// How many more steps may be simulated.
    pub fuel: usize,
    /// The state set, and the window.
    sets: Tape,
}

impl<'a> Simulation<'a> {
    pub fn new(problem: &'a Problem, rng: Rng) -> Self {
        let mut it = Instance::new(problem);
        let step = Step { stays: it.graph.truth(true), ..Step::of(&mut it) };
        let plant = Plant::with_step(problem, &it.graph, &step);
        let sets = [problem.sets.state, problem.sets.window.unwrap_or(problem.sets.state)];
        Self {
            problem,
            plant,
            rng,
            fuel: 0,
            sets: Tape::new(&problem.graph, sets.map(|set| set.0)),
        }
    }

    pub fn refuel(&mut self) {
        self.fuel = (OPERATIONS / (self.problem.graph.size() + 1)).max(LEAST_STEPS);
    }

    pub fn with_input(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        self.plant.with_input(point, ON_FACE, &mut self.rng)
    }

    /// `None` if the input is not allowed at this state.
    pub fn step(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        self.fuel = self.fuel.saturating_sub(1);
        self.plant.successor(point)
    }

    /// The walls that a state lies beyond. One that only touches a bound is put back onto it.
    pub fn crossed(&mut self, point: &mut [f64], window: bool) -> Vec<Wall> {
        let (state, mut walls) = (&mut point[self.plant.states()], Vec::new());
        for (index, (value, &(lower, upper))) in
            state.iter_mut().zip(self.plant.ranges()).enumerate()
        {
            let slack = CLEARLY * (upper - lower);
            let is_value = |mode: &Rational| (mode.to_f64() - *value).abs() <= slack;
            match &self.problem.states[index].values {
                Some(modes) if !modes.iter().any(is_value) => walls.push(Wall::Values(index)),
                _ if *value < lower - slack => walls.push(Wall::Bound(index, Side::Lower)),
                _ if *value > upper + slack => walls.push(Wall::Bound(index, Side::Upper)),
                _ => *value = value.clamp(lower, upper),
            }
        }
        self.sets.run(state);
        if self.sets.value(0) < -CLEARLY {
            walls.push(Wall::StateSet);
        } else if window && self.sets.value(1) < -CLEARLY {
            walls.push(Wall::Window);
        }
        walls
    }

    /// The squared distance from the middle of the ranges, each scaled to a width of 1.
    pub fn eccentricity(&self, point: &[f64]) -> f64 {
        let middle = self.plant.ranges().iter().map(|(lower, upper)| lower.midpoint(*upper));
        self.stride(&middle.collect::<Vec<_>>(), point)
    }

    /// The squared distance between two states, with each range scaled to a width of 1.
    pub fn stride(&self, from: &[f64], to: &[f64]) -> f64 {
        let share = |state: usize| (to[state] - from[state]) / self.plant.scale(state);
        self.plant.states().map(|state| share(state).powi(2)).sum()
    }

    /// Whether the next state depends on an input.
    pub fn is_steered(&self) -> bool {
        let Problem { graph, dynamics, states, .. } = self.problem;
        let used = graph.variables_in(dynamics.iter().map(|next| next.0));
        used.into_iter().any(|variable| variable >= states.len())
    }

    pub fn replay(&mut self, witness: &Witness) -> Run {
        let floats = |values: &[Rational]| values.iter().map(Rational::to_f64).collect::<Vec<_>>();
        let inputs: Vec<_> = witness.inputs.iter().map(|input| floats(input)).collect();
        self.plant.follow(floats(&witness.start), inputs.iter().map(Vec::as_slice), &mut self.rng)
    }
}
