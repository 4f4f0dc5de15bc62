//! What one solver's answer amounts to.

/// What a solver's answer amounts to, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The bound is below zero, with room to spare.
    Agreed,
    /// The bound is zero, as far as floating point can tell.
    NoMargin,
    /// The bound is above zero, but no real violation was found: an envelope's slack, say.
    Loose,
    /// Time ran out, or the call was cancelled.
    TimedOut,
    /// The solver crashed, or its answer was of no use.
    Failed,
    /// Its point is a violation in exact arithmetic.
    Violated,
    /// Its answer cannot be right; see [`Report::disagreements`].
    Contradicts,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agreed => "agreed",
            Self::NoMargin => "no margin",
            Self::Loose => "loose",
            Self::TimedOut => "timed out",
            Self::Failed => "failed",
            Self::Violated => "violated",
            Self::Contradicts => "contradicts",
        }
    }
}
