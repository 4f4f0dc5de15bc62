//! What is asked of a search for a barrier, and how it can fail.

use opacert_plant::Run;

pub enum Failure {
    /// A run that the decoy cannot follow, or that breaks what seemed to be a tie.
    Defeated(Run),
    /// More work might do it.
    Unfinished,
    Stuck,
}

/// What a barrier is made for. If the prover cannot settle one style, it may settle the next.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Only the rows that the goals need.
    Short,
    /// As much margin as the goals allow at each curved step.
    Roomy,
    /// Every row that was found.
    Full,
}

impl Style {
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Short => Some(Self::Roomy),
            Self::Roomy => Some(Self::Full),
            Self::Full => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Request {
    /// The decoy is to need no barrier but its anchor.
    pub everywhere: bool,
    pub style: Style,
    pub most_cuts: usize,
}
