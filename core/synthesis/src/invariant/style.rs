//! What a barrier is made for.

/// If the prover cannot settle one style, it may settle the next.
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
