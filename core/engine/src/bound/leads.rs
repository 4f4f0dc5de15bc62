//! Evidence from elsewhere that may shorten the search.

use opacert_model::Rational;

use crate::Source;

/// One end of a bracket.
#[derive(Clone, Debug)]
pub struct Lead {
    pub delta: Rational,
    pub evidence: Source,
    pub proof: Option<Source>,
    pub learner: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Leads {
    /// From an earlier run, which is thought to have been on this very problem.
    pub own: Vec<Lead>,
    /// The evidence for a similar problem.
    pub nearby: Vec<Source>,
    /// Whether nothing is to be searched for, and only the stored proofs count.
    pub is_all: bool,
}
