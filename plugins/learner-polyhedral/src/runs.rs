//! Simulated secret runs that go to extremes, since those are the hardest to imitate.

use fastrand::Rng;
use opacert_model::Cond;
use opacert_numeric::{Sampler, Tape};

use crate::plant::Plant;
use crate::tolerance::OVERSTEP;

const SHORT_RUNS: usize = 32;
const SHORT_RUN: usize = 24;
const LONG_RUNS: usize = 8;
const LONG_RUN: usize = 240;
/// The chance per step of a change of input, for one run after another.
const RESTLESSNESS: [f64; 4] = [0.0, 0.04, 0.0, 0.25];
/// The most states that runs are aimed at.
const MOST_AIMED: usize = 6;
const FADED: f64 = 2e-3;
const INPUT_ATTEMPTS: usize = 8;
/// How often a long run that is stopped by a wall goes back and tries other inputs.
const RETREATS: usize = 24;
const BISECTIONS: usize = 12;

/// A secret run: at each step its states and then its inputs. The last inputs are not applied.
#[derive(Clone, Debug)]
pub struct Run {
    pub steps: Vec<Vec<f64>>,
    /// It begins anywhere in the window, and not where a secret run starts.
    pub is_fragment: bool,
}

pub struct Runner<'a> {
    plant: &'a Plant,
    pub rng: Rng,
    starts: Sampler,
    window: Sampler,
    inputs: Sampler,
    /// Whether a step is available, and then the next states.
    step: Tape,
}

impl<'a> Runner<'a> {
    /// For runs that start in `starts`, a condition in the plant's graph.
    pub fn new(plant: &'a Plant, graph: &opacert_model::Graph, starts: Cond, seed: u64) -> Self {
        let sampler = |set| Sampler::new(graph, &plant.variables[..plant.inputs().end], set);
        let available = [plant.secret.is_input.0, plant.window[1].0];
        let next = plant.secret.next.iter().map(|value| value.0);
        Self {
            plant,
            rng: Rng::with_seed(seed),
            starts: sampler(starts),
            window: sampler(plant.window[0]),
            inputs: sampler(plant.secret.is_input),
            step: Tape::new(graph, available.into_iter().chain(next)),
        }
    }

    /// Many short runs, a few long ones, and a few that aim for the walls.
    pub fn runs(&mut self) -> Vec<Run> {
        let draw = |index: usize| {
            let start =
                self.starts.sample(&mut self.rng, if index % 3 == 2 { 0.5 } else { 1.0 })?;
            let length = if index < SHORT_RUNS { SHORT_RUN } else { LONG_RUN };
            Some(self.continued(
                vec![start],
                false,
                length,
                RESTLESSNESS[index % RESTLESSNESS.len()],
            ))
        };
        let mut runs: Vec<Run> = (0..SHORT_RUNS + LONG_RUNS).filter_map(draw).collect();
        let states = self.plant.states();
        if !self.plant.inputs().is_empty() && !runs.is_empty() {
            for (index, state) in
                states.clone().step_by(states.len().div_ceil(MOST_AIMED)).enumerate()
            {
                for (sign, other) in [(1.0, 0), (-1.0, 1)] {
                    let start = runs[(2 * index + other) % runs.len()].steps[0].clone();
                    runs.push(self.aimed(start, state, sign));
                }
            }
        }
        runs
    }

    /// A run that drives a state far to one side at its end, by the maximum principle for the step as it
    /// is at the start. Random inputs hardly ever find a resonance.
    fn aimed(&mut self, start: Vec<f64>, state: usize, sign: f64) -> Run {
        let plant = self.plant;
        let mut costate = vec![0.0; start.len()];
        costate[state] = sign;
        self.step.run(&start);
        let mut plan = Vec::new();
        for step in 0..plant.problem.horizon.unwrap_or(usize::MAX).min(2 * LONG_RUN) {
            // It is long enough once its beginning has no effect, or if that effect does not fade.
            let effect =
                plant.states().map(|other| costate[other].abs() * plant.width(other)).sum::<f64>()
                    / plant.width(state);
            if effect < FADED || step >= LONG_RUN / 2 && effect > 0.5 {
                break;
            }

            let mut earlier = vec![0.0; start.len()];
            self.step
                .backward(plant.states().map(|state| (2 + state, costate[state])), &mut earlier);
            let end = |input: usize| {
                if earlier[input] > 0.0 { plant.ranges[input].1 } else { plant.ranges[input].0 }
            };
            plan.push(plant.inputs().map(end).collect::<Vec<_>>());
            costate = earlier;
        }
        let mut steps = vec![start];
        for inputs in plan.iter().rev() {
            let last = steps.len() - 1;
            let Some((here, next)) =
                self.step_from(&[&steps[last][plant.states()], inputs].concat(), true)
            else {
                break;
            };
            steps[last] = here;
            steps.push(next);
        }
        Run { steps, is_fragment: false }
    }

    /// Single steps from all over the window.
    pub fn fragments(&mut self, count: usize) -> Vec<Run> {
        let draw = |index: usize| {
            let start =
                self.window.sample(&mut self.rng, if index % 2 == 1 { 0.6 } else { 1.0 })?;
            Some(Run { is_fragment: true, ..self.continued(vec![start], false, 1, 0.0) })
        };
        (0..count).filter_map(draw).collect()
    }

    /// Runs that begin with these steps and go on, at first with the last input.
    pub fn continuations(&mut self, steps: &[Vec<f64>]) -> Vec<Run> {
        let go_on = |(length, restless)| self.continued(steps.to_vec(), true, length, restless);
        [(LONG_RUN, 0.0), (SHORT_RUN, 0.15), (SHORT_RUN, 0.4)].map(go_on).into()
    }

    fn continued(
        &mut self,
        mut steps: Vec<Vec<f64>>,
        mut keep: bool,
        more: usize,
        restless: f64,
    ) -> Run {
        let longest = self.plant.problem.horizon.unwrap_or(usize::MAX).min(steps.len() - 1 + more);
        let (given, mut retreats) = (
            steps.len(),
            if more == LONG_RUN && !keep && !self.plant.inputs().is_empty() { RETREATS } else { 0 },
        );
        let mut furthest = Vec::new();
        while steps.len() <= longest {
            let last = steps.len() - 1;
            let Some((here, next)) = self.step_from(&steps[last], keep) else {
                if retreats == 0 {
                    break;
                }
                // A run that brakes in time sees more of the state set than one that hits a wall.
                let back = self.rng.usize(1..=4 << (retreats % 4));
                if steps.len() > furthest.len() {
                    furthest = steps.clone();
                }
                steps.truncate(steps.len().saturating_sub(back).max(given));
                (retreats, keep) = (retreats - 1, false);
                continue;
            };
            steps[last] = here;
            if next == steps[last] && restless == 0.0 && last > 0 {
                break;
            }
            steps.push(next);
            keep = self.rng.f64() >= restless;
        }
        Run {
            steps: if furthest.len() > steps.len() { furthest } else { steps },
            is_fragment: false,
        }
    }

    /// The point with an available input, its own if that is to be kept, and the next point.
    fn step_from(&mut self, point: &[f64], keep: bool) -> Option<(Vec<f64>, Vec<f64>)> {
        let states = &point[self.plant.states()];
        let wanted = if keep {
            point.to_vec()
        } else {
            self.inputs.sample_with(&mut self.rng, 0.9, states)?
        };
        if let Some(next) = self.successor(&wanted) {
            return Some((wanted, next));
        }
        let attempts = if self.plant.inputs().is_empty() { 0 } else { INPUT_ATTEMPTS };
        let (mut found, mut next) = (0..attempts).find_map(|_| {
            let other = self.inputs.sample_with(&mut self.rng, 0.6, states)?;
            self.successor(&other).map(|next| (other, next))
        })?;
        // Come as near to the wanted input as the walls allow, and go on wanting it.
        let mut refused = wanted.clone();
        for _ in 0..BISECTIONS {
            let middle: Vec<f64> = found.iter().zip(&refused).map(|(a, b)| 0.5 * (a + b)).collect();
            match self.successor(&middle) {
                Some(after) => (found, next) = (middle, after),
                None => refused = middle,
            }
        }
        next[self.plant.inputs()].copy_from_slice(&wanted[self.plant.inputs()]);
        Some((found, next))
    }

    /// The next states beside the same inputs, if the step is available.
    fn successor(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        self.step.run(point);
        let allows =
            |root| self.step.holds(root) || (-OVERSTEP..0.0).contains(&self.step.value(root));
        (allows(0) && allows(1)).then(|| {
            let next = self.step.values().skip(2).zip(&self.plant.ranges);
            let next = next.map(|(value, (lower, upper))| value.clamp(*lower, *upper));
            next.chain(point[self.plant.inputs()].iter().copied()).collect()
        })
    }
}
