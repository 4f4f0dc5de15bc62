//! Secret runs that go to extremes. They do not depend on the decoy, so all decoys share them.

use fastrand::Rng;
use opacert_numeric::{Sampler, Tape};
use opacert_plant::{Plant, Run, RunGenerator, Step, nearly_holds};

use super::System;
use crate::numbers::{bell, dot, greatest, pick};

const STARTS: usize = 256;
const RUNS: usize = 192;
const MOST_KEPT: usize = 32;
/// Runs are added until they have about so many steps in all.
const TOTAL_STEPS: usize = 5000;
const LENGTHS: [usize; 8] = [10, 20, 40, 40, 80, 80, 160, 400];
/// The chances, at each step, of turning to another input.
const RESTLESSNESS: [f64; 5] = [0.0, 0.01, 0.05, 0.15, 0.5];

/// Starts and runs to try decoys on.
pub struct RunPool {
    pub starts: Vec<Vec<f64>>,
    pub runs: Vec<Run>,
    start_sampler: Sampler,
    plant: Plant,
    is_start: Tape,
    /// The runs up to here are never dropped.
    explored: usize,
    radii: Vec<f64>,
}

impl RunPool {
    /// `None` if no secret start was found.
    pub fn new(system: &System, rng: &mut Rng) -> Option<Self> {
        let (problem, sets) = (&system.problem, system.measured);
        let mut graph = system.graph.clone();
        let stays = graph.import_condition(&system.graph, sets.window, &system.dynamics);
        let step = Step { next: system.dynamics.clone(), input_allowed: sets.input, stays };
        let mut pool = Self {
            starts: Vec::new(),
            runs: Vec::new(),
            start_sampler: Sampler::new(&graph, &problem.states, sets.secret_start),
            plant: Plant::with_step(problem, &graph, &step),
            is_start: Tape::new(&graph, [sets.secret_start.0]),
            explored: 0,
            radii: (0..system.layout.states).map(|state| system.radius(state)).collect(),
        };
        pool.starts = (0..STARTS).filter_map(|_| pool.fresh_start(rng)).collect();
        pool.starts.first()?;
        let mut steps = 0;
        while steps < TOTAL_STEPS && pool.runs.len() < RUNS {
            let prefix = match pool.runs.len() % 3 {
                2 => pool.frontier(rng),
                _ => Run::starting_at(pick(rng, &pool.starts).clone()),
            };
            let run = pool.extend(prefix, rng);
            steps += run.points.len();
            pool.runs.push(run);
        }
        pool.explored = pool.runs.len();
        Some(pool)
    }

    /// Adds a run that troubled a decoy, in place of the oldest such run if there are many.
    pub fn keep(&mut self, run: Run) {
        if self.runs.len() >= self.explored + MOST_KEPT {
            self.runs.remove(self.explored);
        }
        self.runs.push(run);
    }

    pub fn fresh_start(&mut self, rng: &mut Rng) -> Option<Vec<f64>> {
        let on_face = *pick(rng, &[0.3, 0.7, 1.0]);
        self.start_sampler.sample(rng, on_face)
    }

    /// A start near the given one, or one that shares some coordinates with it.
    pub fn start_near(&mut self, start: &[f64], rng: &mut Rng) -> Vec<f64> {
        let other = pick(rng, &self.starts);
        let (share, changed) = (*pick(rng, &[1.0, 1.0, 0.3, 0.05]), rng.usize(self.plant.states()));
        let mix = |(index, (from, to)): (usize, (&f64, &f64))| {
            if index == changed || rng.u8(..4) == 0 { from + share * (to - from) } else { *from }
        };
        let mixed: Vec<f64> = start.iter().zip(other).enumerate().map(mix).collect();
        let is_start = nearly_holds(self.is_start.run(&mixed), 0);
        if is_start { mixed } else { other.clone() }
    }

    /// The point with a random allowed input in the place of its own, most often an extreme one.
    pub fn with_input(&mut self, mut point: Vec<f64>, rng: &mut Rng) -> Option<Vec<f64>> {
        let drawn = self.plant.with_input(&point, 0.8, rng)?;
        point[..drawn.len()].copy_from_slice(&drawn);
        Some(point)
    }

    /// The same run from another start, or with other inputs from some moment before `moment`.
    pub fn vary(&mut self, run: &Run, moment: usize, rng: &mut Rng) -> Run {
        if moment > 0 && rng.u8(..3) > 0 {
            let back = rng.usize(..=moment).min(rng.usize(..=moment));
            return self.extend(run.prefix(moment - back), rng);
        }
        let start = self.start_near(&run.points[0][self.plant.states()], rng);
        let inputs = self.plant.inputs();
        let inputs = run.points[..run.steps()].iter().map(|point| &point[inputs.clone()]);
        self.plant.follow(start, inputs, rng)
    }

    /// The way to the reached state that lies furthest in a random direction.
    fn frontier(&self, rng: &mut Rng) -> Run {
        let weight = |radius: &f64| if *radius > 0.0 { bell(rng).powi(3) / radius } else { 0.0 };
        let direction: Vec<f64> = self.radii.iter().map(weight).collect();
        let furthest = |run: &Run| greatest(run.points.iter().map(|row| dot(row, &direction)));
        let ends: Vec<(usize, f64)> = self.runs.iter().filter_map(furthest).collect();
        let (run, _) = greatest(ends.iter().map(|end| end.1)).unwrap_or_default();
        self.runs[run].prefix(ends[run].0)
    }

    fn extend(&mut self, run: Run, rng: &mut Rng) -> Run {
        let (restlessness, steps) = (*pick(rng, &RESTLESSNESS), *pick(rng, &LENGTHS));
        RunGenerator::new(steps, restlessness).extend(&mut self.plant, run, rng)
    }
}
