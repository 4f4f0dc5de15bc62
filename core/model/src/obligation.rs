//! The kinds of things that must be shown.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obligation {
    /// Something that is asked of the problem itself; see [`crate::Requirement`].
    WellFormed,
    Defined,
    StartAllowed,
    StartRelated,
    StartTracked,
    OutputsClose,
    SecretMasked,
    DecoyExists,
    InputAllowed,
    DecoyStays,
    StepRelated,
    StepTracked,
    ParentLive,
    ParentLeads,
    SecretRun,
    NoDecoy,
}

impl Obligation {
    pub fn name(self) -> &'static str {
        match self {
            Self::WellFormed => "well-formed",
            Self::Defined => "defined",
            Self::StartAllowed => "start-allowed",
            Self::StartRelated => "start-related",
            Self::StartTracked => "start-tracked",
            Self::OutputsClose => "outputs-close",
            Self::SecretMasked => "secret-masked",
            Self::DecoyExists => "decoy-exists",
            Self::InputAllowed => "input-allowed",
            Self::DecoyStays => "decoy-stays",
            Self::StepRelated => "step-related",
            Self::StepTracked => "step-tracked",
            Self::ParentLive => "parent-live",
            Self::ParentLeads => "parent-leads",
            Self::SecretRun => "secret-run",
            Self::NoDecoy => "no-decoy",
        }
    }
}

impl fmt::Display for Obligation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
