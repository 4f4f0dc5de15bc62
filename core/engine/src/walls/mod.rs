//! Which bounds of the state set shape a verdict, as seen in simulated runs.
//!
//! A bound typed too tight ends the runs that would leak, or stops the decoys that would hide them.
//! This is a hint for the reader, found in floating point; no verdict rests on it.

mod decoys;
mod drift;
mod lifespan;
mod proof;
mod secret;
mod seen;
mod simulation;
mod unrolled;
mod wall;

use fastrand::Rng;
use opacert_model::{Evidence, Problem};

pub use lifespan::Lifespan;
use simulation::Simulation;
pub use wall::{Side, Wall, Walls};

impl Walls {
    /// Simulates the system for a few milliseconds. `proved` is the valid evidence, if there is any.
    pub fn survey(problem: &Problem, proved: Option<&Evidence>, seed: u64) -> Self {
        let mut walls = Self::default();
        let mut simulation = Simulation::new(problem, Rng::with_seed(seed));
        let runs = secret::survey(&mut simulation, &mut walls);
        let runs = match proved {
            // Its decoy is never stopped.
            Some(Evidence::Certificate(_)) => Vec::new(),
            Some(Evidence::Witness(witness)) => vec![simulation.replay(witness)],
            None => runs,
        };
        decoys::survey(&mut simulation, &runs, &mut walls);
        walls
    }

    /// Adds the walls that only longer runs than the survey's get to.
    pub fn add_ends(&mut self, lifespan: &Lifespan) {
        self.end_secret_runs.extend(&lifespan.walls);
        self.restrict_secret_runs = &self.restrict_secret_runs - &self.end_secret_runs;
    }
}
