//! Which bounds of the state set shape a verdict, as seen in simulated runs.
//!
//! A bound typed too tight ends the runs that would leak, or stops the decoys that would hide them.
//! This is a hint for the reader, found in floating point; no verdict rests on it.

mod decoys;
mod drift;
mod lifespan;
mod plant;
mod secret;
mod unrolled;

use std::collections::BTreeSet;

use fastrand::Rng;
use opacert_model::{Evidence, Problem};

pub use lifespan::Lifespan;
use plant::Plant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wall {
    /// An end of the range of the state with this index.
    Bound(usize, Side),
    /// The values that this state, a mode, may take.
    Values(usize),
    StateSet,
    Window,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Lower,
    Upper,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Walls {
    /// At these, a secret run had no input left.
    pub end_secret_runs: BTreeSet<Wall>,
    /// These only took some inputs away from a secret run.
    pub restrict_secret_runs: BTreeSet<Wall>,
    /// At these, a decoy could not keep up without leaving the state set.
    pub stop_decoys: BTreeSet<Wall>,
}

impl Walls {
    /// Simulates the system for a few milliseconds. `proved` is the valid evidence, if there is any.
    pub fn survey(problem: &Problem, proved: Option<&Evidence>, seed: u64) -> Self {
        let mut walls = Self::default();
        let mut plant = Plant::new(problem, Rng::with_seed(seed));
        let runs = secret::survey(&mut plant, &mut walls);
        let runs = match proved {
            // Its decoy is never stopped.
            Some(Evidence::Certificate(_)) => Vec::new(),
            Some(Evidence::Witness(witness)) => vec![plant.replay(witness)],
            None => runs,
        };
        decoys::survey(&mut plant, &runs, &mut walls);
        walls
    }

    /// Adds the walls that only longer runs than the survey's get to.
    pub fn add_ends(&mut self, lifespan: &Lifespan) {
        self.end_secret_runs.extend(&lifespan.walls);
        self.restrict_secret_runs = &self.restrict_secret_runs - &self.end_secret_runs;
    }
}

impl Wall {
    /// The wall in the user's own names, as in `x1 <= 10`.
    pub fn describe(self, problem: &Problem) -> String {
        let state = |index: usize| &problem.states[index];
        match self {
            Self::Bound(index, Side::Lower) => {
                format!("{} >= {}", state(index).name, state(index).range.lower)
            }
            Self::Bound(index, Side::Upper) => {
                format!("{} <= {}", state(index).name, state(index).range.upper)
            }
            Self::Values(index) => format!("the values of {}", state(index).name),
            Self::StateSet => "the set `state`".into(),
            Self::Window => "the window".into(),
        }
    }
}
