//! Which bounds of the state set shape a verdict, as seen in simulated runs.
//!
//! A bound typed too tight ends the runs that would leak, or stops the decoys that would hide them.
//! This is a hint for the reader, found in floating point; no verdict rests on it.

mod decoys;
mod lifespan;
mod proof;
mod simulation;
mod wall;

use opacert_model::{Evidence, Problem};
use opacert_plant::{Run, floats};

pub use lifespan::Lifespan;
use simulation::{MANNERS, MOST_RUNS, Simulation};
pub use wall::{Wall, Walls};

/// A run is followed for this many steps at most.
const LONGEST: usize = 250;
/// How many runs are kept, to see whether decoys can follow them.
const KEPT_RUNS: usize = 6;
/// How many operations each half of the survey may spend, roughly.
const OPERATIONS: usize = 600_000;
/// Even a large system gets this many steps.
const LEAST_STEPS: usize = 1500;

impl Walls {
    /// Simulates the system for a few milliseconds. `proved` is the valid evidence, if there is any.
    pub fn survey(problem: &Problem, proved: Option<&Evidence>) -> Self {
        let (mut simulation, mut runs) = (Simulation::new(problem), Vec::new());
        let work = (OPERATIONS / (problem.graph.size() + 1)).max(LEAST_STEPS);
        for manner in MANNERS.into_iter().cycle().take(MOST_RUNS) {
            let Some(start) = simulation.start() else { continue };
            let run = simulation.extend(Run::starting_at(start), manner, LONGEST);
            for point in &run.points[..run.steps()] {
                simulation.try_an_input(point);
            }
            runs.extend((runs.len() < KEPT_RUNS).then_some(run));
            if simulation.plant.work() > work {
                break;
            }
        }
        match proved {
            Some(Evidence::Witness(witness)) => {
                let inputs: Vec<_> = witness.inputs.iter().map(|input| floats(input)).collect();
                let (start, inputs) = (floats(&witness.start), inputs.iter().map(Vec::as_slice));
                runs = vec![simulation.plant.follow(start, inputs, &mut simulation.rng)];
            }
            // A certificate's decoy is never stopped.
            Some(_) => runs.clear(),
            None => {}
        }
        decoys::survey(&mut simulation, &runs, work);
        let mut walls = simulation.walls;
        walls.restrict_secret_runs = &walls.restrict_secret_runs - &walls.end_secret_runs;
        walls
    }

    /// Adds the walls that only longer runs than the survey's get to.
    pub fn add_ends(&mut self, lifespan: &Lifespan) {
        self.end_secret_runs.extend(&lifespan.walls);
        self.restrict_secret_runs = &self.restrict_secret_runs - &self.end_secret_runs;
    }
}
