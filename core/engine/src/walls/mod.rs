//! Which bounds of the state set shape a verdict, as seen in simulated runs.
//!
//! A bound typed too tight ends the runs that would leak, or stops the decoys that would hide them.
//! This is a hint for the reader, found in floating point; no verdict rests on it.

mod decoys;
mod longest;
mod plant;
mod secret;

use std::collections::BTreeSet;

use fastrand::Rng;
use opacert_model::{Evidence, Problem};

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
    /// The steps of the longest secret run found, if every one came to an early end.
    pub longest_secret_run: Option<usize>,
}

impl Walls {
    /// Simulates the system for a few milliseconds. `proved` is the valid evidence, if there is any.
    pub fn survey(problem: &Problem, proved: Option<&Evidence>, seed: u64) -> Self {
        let mut walls = Self::default();
        let mut plant = Plant::new(problem, Rng::with_seed(seed));
        let runs = secret::survey(&mut plant, &mut walls);
        walls.longest_secret_run =
            walls.longest_secret_run.and_then(|steps| longest::confirm(problem, steps));
        let runs = match proved {
            // Its decoy is never stopped.
            Some(Evidence::Certificate(_)) => Vec::new(),
            Some(Evidence::Witness(witness)) => {
                walls.longest_secret_run =
                    walls.longest_secret_run.filter(|steps| *steps >= witness.inputs.len());
                vec![plant.replay(witness)]
            }
            None => runs,
        };
        decoys::survey(&mut plant, &runs, &mut walls);
        walls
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
