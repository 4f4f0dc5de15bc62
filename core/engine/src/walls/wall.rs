//! The walls of the state set, and what they do to runs.

use std::collections::BTreeSet;

use opacert_model::{Problem, Rational};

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

impl Wall {
    /// The wall in the user's own names, as in `x1 <= 10`.
    pub fn describe(self, problem: &Problem) -> String {
        let state = |index: usize| &problem.states[index];
        let end = |end: &Option<Rational>| end.clone().expect("a wall is at a bound");
        match self {
            Self::Bound(index, Side::Lower) => {
                format!("{} >= {}", state(index).name, end(&state(index).range.lower))
            }
            Self::Bound(index, Side::Upper) => {
                format!("{} <= {}", state(index).name, end(&state(index).range.upper))
            }
            Self::Values(index) => format!("the values of {}", state(index).name),
            Self::StateSet => "the set `state`".into(),
            Self::Window => "the window".into(),
        }
    }
}
