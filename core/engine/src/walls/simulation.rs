//! Secret runs, and the walls that they meet.

use fastrand::Rng;
use opacert_model::{Instance, Problem};
use opacert_numeric::{Sampler, Tape};
use opacert_plant::{Domain, Plant, Preference, Run, RunGenerator, Step, secret_starts};

use super::wall::{Side, Wall, Walls};

/// A wall is named only if it is crossed by more than this: a share of the scale for a bound, and
/// else in the wall's own units. That is well above what a sampled start may miss its set by.
pub const CLEARLY: f64 = 1e-9;
/// How often a sampled coordinate is at an end of its range.
pub const ON_FACE: f64 = 0.6;
pub const MOST_RUNS: usize = 400;
/// A run has ended once it has failed so often in a row to go on, each time with several inputs.
const ATTEMPTS: usize = 3;
/// If so many more all lead past walls, those that most lead past are in its way.
const TRIES: usize = 24;

/// How a run picks its inputs: its restlessness, and its preference. One that holds its input finds
/// the far walls, and one with a preference the long runs.
pub type Manner = (f64, Option<Preference>);
pub const MANNERS: [Manner; 4] =
    [(0.0, None), (0.0, Some(Preference::Rest)), (0.0, Some(Preference::Middle)), (1.0, None)];

pub struct Simulation<'a> {
    pub problem: &'a Problem,
    pub plant: Plant,
    pub starts: Sampler,
    pub rng: Rng,
    /// Those that were met so far.
    pub walls: Walls,
    states: Vec<Domain>,
    /// The state set, and the window.
    sets: Tape,
}

impl<'a> Simulation<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let sets = [problem.sets.state, problem.sets.window.unwrap_or(problem.sets.state)];
        let mut it = Instance::new(problem);
        let step = Step::of(&mut it);
        let domains = Domain::each(problem, &it.variables);
        Self {
            problem,
            plant: Plant::in_domains(problem, &it.graph, &step, &domains),
            starts: secret_starts(problem),
            rng: Rng::with_seed(0),
            walls: Walls::default(),
            states: domains[..problem.states.len()].to_vec(),
            sets: Tape::new(&problem.graph, sets.map(|set| set.0)),
        }
    }

    pub fn start(&mut self) -> Option<Vec<f64>> {
        self.starts.sample(&mut self.rng, ON_FACE)
    }

    /// The run up to so many steps, the horizon, or a dead end, whose walls are noted.
    pub fn extend(&mut self, mut run: Run, (restlessness, prefers): Manner, steps: usize) -> Run {
        let (steps, mut failures) = (steps.min(self.plant.horizon()), 0);
        while failures < ATTEMPTS {
            let before = run.steps();
            let generator = RunGenerator::new(steps.saturating_sub(before), restlessness);
            let generator = RunGenerator { keeps_input: before > 0, prefers, ..generator };
            run = generator.extend(&mut self.plant, run, &mut self.rng);
            if run.steps() >= steps {
                return run;
            }
            failures = if run.steps() > before { 1 } else { failures + 1 };
        }
        let tries = if self.plant.inputs().is_empty() { 1 } else { TRIES };
        let tried: Vec<_> = (0..tries).filter_map(|_| self.try_an_input(run.last())).collect();
        let crossed = if tried.iter().any(Vec::is_empty) { Vec::new() } else { tried.concat() };
        let count = |wall: &Wall| crossed.iter().filter(|other| *other == wall).count();
        let most = crossed.iter().map(count).max();
        self.walls.end_secret_runs.extend(crossed.iter().filter(|wall| Some(count(wall)) == most));
        run
    }

    /// Notes and returns the walls that a secret run would cross with a random input.
    pub fn try_an_input(&mut self, point: &[f64]) -> Option<Vec<Wall>> {
        let point = self.plant.with_input(point, ON_FACE, &mut self.rng)?;
        let next = self.plant.successor_past_walls(&point)?;
        let crossed = self.crossed(&next, true);
        self.walls.restrict_secret_runs.extend(&crossed);
        Some(crossed)
    }

    /// The walls that a state lies beyond.
    pub fn crossed(&mut self, point: &[f64], window: bool) -> Vec<Wall> {
        let bounds =
            self.states.iter().zip(point).enumerate().filter_map(|(at, (domain, value))| {
                let excess = value - domain.nearest(*value, domain.range);
                (excess.abs() > CLEARLY * domain.scale()).then(|| {
                    match self.problem.states[at].values {
                        Some(_) => Wall::Values(at),
                        None => {
                            Wall::Bound(at, if excess < 0.0 { Side::Lower } else { Side::Upper })
                        }
                    }
                })
            });
        let sets = self.sets.run(point).values().zip([Wall::StateSet, Wall::Window]);
        let set = sets.take(1 + usize::from(window)).find(|(margin, _)| *margin < -CLEARLY);
        bounds.chain(set.map(|(_, wall)| wall)).collect()
    }
}
