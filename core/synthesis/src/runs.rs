//! Simulated secret runs that go to extremes, since those are the hardest to imitate.

use fastrand::Rng;
use opacert_model::{Cond, Graph};
use opacert_numeric::Sampler;
use opacert_plant::{Domain, Plant, Run, RunGenerator, Step};

use crate::plant::PlantPair;

const SHORT_RUNS: usize = 32;
const SHORT_RUN: usize = 24;
const LONG_RUNS: usize = 8;
const LONG_RUN: usize = 240;
/// The chance per step of a change of input, for one run after another.
const RESTLESSNESS: [f64; 4] = [0.0, 0.04, 0.0, 0.25];
/// The most states that runs are aimed at.
const MOST_AIMED: usize = 6;
/// An effect on the aimed state has faded below this share of its range.
const FADED: f64 = 2e-3;
/// How often a long run that is stopped by a wall goes back and tries other inputs.
const RETREATS: usize = 24;

#[derive(Clone)]
pub struct Runner {
    plant: Plant,
    pub rng: Rng,
    starts: Sampler,
    window: Sampler,
}

impl Runner {
    /// For runs that start in `starts`, a condition in `graph`, which extends the pair's.
    pub fn new(pair: &PlantPair, graph: &Graph, starts: Cond, seed: u64) -> Self {
        let sampler = |set| Sampler::new(graph, &pair.variables[..pair.inputs().end], set);
        let (next, input_allowed) = (pair.secret.next.clone(), pair.secret.is_input);
        let step = Step { next, input_allowed, stays: pair.window[1] };
        let variables = &pair.variables[..pair.inputs().end];
        let mut domains = Domain::each(&pair.problem, variables);
        for (domain, state) in domains.iter_mut().zip(&pair.problem.states) {
            domain.range = state.range.to_f64();
        }
        Self {
            plant: Plant::in_domains(&pair.problem, graph, &step, &domains),
            rng: Rng::with_seed(seed),
            starts: sampler(starts),
            window: sampler(pair.window[0]),
        }
    }

    /// Many short runs, a few long ones, and a few that aim for the walls.
    pub fn runs(&mut self) -> Vec<Run> {
        let draw = |index: usize| {
            let start = self.start(if index % 3 == 2 { 0.5 } else { 1.0 })?;
            let (steps, retreats) = match index < SHORT_RUNS {
                true => (SHORT_RUN, 0),
                false => (LONG_RUN, if self.plant.inputs().is_empty() { 0 } else { RETREATS }),
            };
            let generator = generator(steps, RESTLESSNESS[index % RESTLESSNESS.len()]);
            let generator = RunGenerator { retreats, ..generator };
            Some(generator.extend(&mut self.plant, Run::starting_at(start), &mut self.rng))
        };
        let mut runs: Vec<Run> = (0..SHORT_RUNS + LONG_RUNS).filter_map(draw).collect();
        let states = self.plant.states();
        let stride = states.len().div_ceil(MOST_AIMED);
        if !self.plant.inputs().is_empty() && !runs.is_empty() {
            for (index, state) in states.clone().step_by(stride).enumerate() {
                for (sign, other) in [(1.0, 0), (-1.0, 1)] {
                    let start = runs[(2 * index + other) % runs.len()].points[0].clone();
                    runs.push(self.aimed(start, state, sign));
                }
            }
        }
        runs
    }

    /// A run that drives a state far to one side at its end. Random inputs hardly ever find a
    /// resonance. By Pontryagin's maximum principle for the step x⁺ = Ax + Bu as it is at the start:
    /// the costate runs backward by λ ← Aᵀλ, and each input is at the end to which Bᵀλ points.
    fn aimed(&mut self, start: Vec<f64>, state: usize, sign: f64) -> Run {
        let plant = &mut self.plant;
        let mut costate = vec![0.0; start.len()];
        costate[state] = sign;
        let mut plan = Vec::new();
        for step in 0..plant.horizon().min(2 * LONG_RUN) {
            // It is long enough once its beginning has no effect, or if that effect does not fade.
            let effect =
                plant.states().map(|other| costate[other].abs() * plant.scale(other)).sum::<f64>()
                    / plant.scale(state);
            if effect < FADED || step >= LONG_RUN / 2 && effect > 0.5 {
                break;
            }

            let earlier = plant.pull_back(&start, &costate);
            let end = |input: usize| {
                if earlier[input] > 0.0 { plant.ranges()[input].1 } else { plant.ranges()[input].0 }
            };
            plan.push(plant.inputs().map(end).collect::<Vec<_>>());
            costate = earlier;
        }
        plant.follow(start, plan.iter().rev().map(Vec::as_slice), &mut self.rng)
    }

    /// Gives a point a random allowed input, most often an extreme one. False if none was found.
    pub fn redraw_input(&mut self, point: &mut [f64]) -> bool {
        let drawn = self.plant.with_input(point, 0.8, &mut self.rng);
        drawn.map(|drawn| point[..drawn.len()].copy_from_slice(&drawn)).is_some()
    }

    /// A secret start. Each coordinate is at an end of its range with probability `on_face`.
    pub fn start(&mut self, on_face: f64) -> Option<Vec<f64>> {
        self.starts.sample(&mut self.rng, on_face)
    }

    /// Single steps from all over the window.
    pub fn fragments(&mut self, count: usize) -> Vec<Run> {
        let draw = |index: usize| {
            let start =
                self.window.sample(&mut self.rng, if index % 2 == 1 { 0.6 } else { 1.0 })?;
            let begun = Run { points: vec![start], is_fragment: true };
            Some(generator(1, 0.0).extend(&mut self.plant, begun, &mut self.rng))
        };
        (0..count).filter_map(draw).collect()
    }

    /// Runs that begin with these steps and go on, at first with the last input.
    pub fn continuations(&mut self, points: &[Vec<f64>]) -> Vec<Run> {
        let go_on = |(steps, restlessness)| {
            let generator = RunGenerator { keeps_input: true, ..generator(steps, restlessness) };
            let begun = Run { points: points.to_vec(), is_fragment: false };
            generator.extend(&mut self.plant, begun, &mut self.rng)
        };
        [(LONG_RUN, 0.0), (SHORT_RUN, 0.15), (SHORT_RUN, 0.4)].map(go_on).into()
    }
}

/// A run that never changes its input has nothing more to show once it is at rest.
fn generator(steps: usize, restlessness: f64) -> RunGenerator {
    RunGenerator { ends_at_rest: restlessness == 0.0, ..RunGenerator::new(steps, restlessness) }
}
