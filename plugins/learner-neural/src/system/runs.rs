//! Secret runs that go to extremes. They do not depend on the decoy, so all decoys share them.

use fastrand::Rng;
use opacert_model::Expr;
use opacert_numeric::{Sampler, Tape};

use super::System;
use crate::numbers::{PREMISE_TOLERANCE, bell, dot, greatest, pick};

const STARTS: usize = 256;
const RUNS: usize = 192;
const MOST_KEPT: usize = 32;
/// Runs are added until they have about so many steps in all.
const TOTAL_STEPS: usize = 5000;
const LENGTHS: [usize; 8] = [10, 20, 40, 40, 80, 80, 160, 400];
/// The chances, at each step, of turning to another input.
const RESTLESSNESS: [f64; 5] = [0.0, 0.01, 0.05, 0.15, 0.5];

/// The state and the input at each moment. The last input is never applied.
#[derive(Clone, Debug)]
pub struct Run(pub Vec<Vec<f64>>);

pub struct Explorer {
    pub starts: Vec<Vec<f64>>,
    pub runs: Vec<Run>,
    start_sampler: Sampler,
    input_sampler: Sampler,
    /// The next state, and then whether the move is allowed.
    step: Tape,
    is_start: Tape,
    /// The runs up to here are never dropped.
    explored: usize,
    states: usize,
    radii: Vec<f64>,
    horizon: usize,
}

impl Explorer {
    /// `None` if no secret start was found.
    pub fn new(system: &System, rng: &mut Rng) -> Option<Self> {
        let (problem, sets) = (&system.problem, system.measured);
        let mut graph = system.graph.clone();
        let stays = graph.import_condition(&system.graph, sets.window, &system.dynamics);
        let allowed = graph.all(vec![sets.input, stays]);
        let next = system.dynamics.iter().map(|next: &Expr| next.0);
        let variables = [&problem.states[..], &problem.inputs].concat();
        let mut explorer = Self {
            starts: Vec::new(),
            runs: Vec::new(),
            start_sampler: Sampler::new(&graph, &problem.states, sets.secret_start),
            input_sampler: Sampler::new(&graph, &variables, sets.input),
            step: Tape::new(&graph, next.chain([allowed.0])),
            is_start: Tape::new(&graph, [sets.secret_start.0]),
            explored: 0,
            states: system.layout.states,
            radii: (0..system.layout.states).map(|state| system.radius(state)).collect(),
            horizon: problem.horizon.unwrap_or(usize::MAX),
        };
        explorer.starts = (0..STARTS).filter_map(|_| explorer.fresh_start(rng)).collect();
        explorer.starts.first()?;
        let mut steps = 0;
        while steps < TOTAL_STEPS && explorer.runs.len() < RUNS {
            let prefix = match explorer.runs.len() % 3 {
                2 => explorer.frontier(rng),
                _ => vec![pick(rng, &explorer.starts).clone()],
            };
            let run = explorer.extend(prefix, rng);
            steps += run.0.len();
            explorer.runs.push(run);
        }
        explorer.explored = explorer.runs.len();
        Some(explorer)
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
        let (share, changed) = (*pick(rng, &[1.0, 1.0, 0.3, 0.05]), rng.usize(..self.states));
        let mix = |(index, (from, to)): (usize, (&f64, &f64))| {
            if index == changed || rng.u8(..4) == 0 { from + share * (to - from) } else { *from }
        };
        let mixed: Vec<f64> = start.iter().zip(other).enumerate().map(mix).collect();
        let is_start = self.is_start.run(&mixed).value(0) >= -PREMISE_TOLERANCE;
        if is_start { mixed } else { other.clone() }
    }

    /// The state with some allowed input after it, most often an extreme one.
    pub fn with_input(&mut self, state: &[f64], rng: &mut Rng) -> Option<Vec<f64>> {
        self.input_sampler.sample_with(rng, 0.8, &state[..self.states])
    }

    /// The same run from another start, or with other inputs from some moment before `moment`.
    pub fn vary(&mut self, run: &Run, moment: usize, rng: &mut Rng) -> Run {
        if moment > 0 && rng.u8(..3) > 0 {
            let back = rng.usize(..=moment).min(rng.usize(..=moment));
            return self.extend(run.0[..=moment - back].to_vec(), rng);
        }
        let mut rows = vec![self.start_near(&run.0[0][..self.states], rng)];
        for row in &run.0[..run.0.len() - 1] {
            if !self.advance(&mut rows, &row[self.states..], rng) {
                break;
            }
        }
        self.finish(rows)
    }

    /// The way to the reached state that lies furthest in a random direction.
    fn frontier(&self, rng: &mut Rng) -> Vec<Vec<f64>> {
        let weight = |radius: &f64| if *radius > 0.0 { bell(rng).powi(3) / radius } else { 0.0 };
        let direction: Vec<f64> = self.radii.iter().map(weight).collect();
        let furthest = |run: &Run| greatest(run.0.iter().map(|row| dot(row, &direction)));
        let ends: Vec<(usize, f64)> = self.runs.iter().filter_map(furthest).collect();
        let (run, _) = greatest(ends.iter().map(|end| end.1)).unwrap_or_default();
        self.runs[run].0[..=ends[run].0].to_vec()
    }

    fn extend(&mut self, mut rows: Vec<Vec<f64>>, rng: &mut Rng) -> Run {
        let restlessness = *pick(rng, &RESTLESSNESS);
        let last = (rows.len() + pick(rng, &LENGTHS)).min(self.horizon);
        let mut wish = None;
        while rows.len() <= last {
            if wish.is_none() || rng.f64() < restlessness {
                wish = self.with_input(&rows[rows.len() - 1], rng);
            }
            if !wish.as_ref().is_some_and(|wish| self.advance(&mut rows, &wish[self.states..], rng))
            {
                break;
            }
        }
        self.finish(rows)
    }

    fn finish(&self, mut rows: Vec<Vec<f64>>) -> Run {
        let before = rows.len().checked_sub(2).map(|row| rows[row][self.states..].to_vec());
        if let (Some(last), Some(input)) = (rows.last_mut(), before) {
            last.truncate(self.states);
            last.extend(input);
        }
        Run(rows)
    }

    /// Applies the wished input or else an allowed one near it. False at a dead end.
    fn advance(&mut self, rows: &mut Vec<Vec<f64>>, wish: &[f64], rng: &mut Rng) -> bool {
        let last = rows.len() - 1;
        let mut row = [&rows[last][..self.states], wish].concat();
        if !self.allows(&row) {
            let other = (0..8).find_map(|_| self.with_input(&row, rng).filter(|r| self.allows(r)));
            let Some(mut allowed) = other else { return false };
            for _ in 0..6 {
                let between: Vec<f64> =
                    row.iter().zip(&allowed).map(|(a, b)| a.midpoint(*b)).collect();
                if self.allows(&between) { allowed = between } else { row = between }
            }
            row = allowed;
            self.step.run(&row);
        }
        rows[last] = row;
        rows.push(self.step.values().take(self.states).collect());
        true
    }

    fn allows(&mut self, row: &[f64]) -> bool {
        self.step.run(row).value(self.states) >= -PREMISE_TOLERANCE
    }
}
