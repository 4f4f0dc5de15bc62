//! What was found out about a piece of evidence.

use std::time::Duration;

use opacert_model::{Counterexample, Evidence, Obligation};

use crate::{Assurance, Doubt, ModelError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validity {
    Valid(Assurance),
    /// The evidence is wrong. That says nothing about the system.
    Invalid,
    Undecided,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Judgement {
    pub validity: Validity,
    /// The evidence file, from which `evidence` was read.
    pub evidence_text: String,
    pub evidence: Evidence,
    /// One per query of the claim.
    pub findings: Vec<Finding>,
    /// The very text that the kernel accepted.
    pub proof: Option<String>,
    /// How long the kernel took to read and replay it.
    pub replay_time: Duration,
    /// What the solvers said, if they were asked.
    pub cross_check: opacert_milp::Report,
    /// What the verdict survived, if the model is an approximation.
    pub model_errors: Vec<ModelError>,
    /// Why it is undecided, though every obligation holds for the model.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The obligation's name, and the part of it after `/`.
    pub name: String,
    pub obligation: Obligation,
    pub standing: Standing,
    /// Spent by the prover.
    pub time: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Proved,
    /// The solvers vouch for it; see [`Assurance::Solvers`].
    Bounded,
    Refuted(Violation),
    /// With the reason.
    Undecided(String),
    /// It was not examined, or has no meaning since a formula is undefined.
    Skipped,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// Replayed in exact arithmetic.
    pub counterexample: Counterexample,
    /// About how far the conclusion is from holding there; 0 where that has no measure.
    pub amount: f64,
}

impl Judgement {
    pub fn assurance(&self) -> Option<Assurance> {
        if let Validity::Valid(assurance) = self.validity { Some(assurance) } else { None }
    }

    /// The first violation of each obligation that was refuted.
    pub fn violations(&self) -> Vec<&Violation> {
        let mut violations: Vec<_> = self.findings.iter().filter_map(Finding::violation).collect();
        violations.dedup_by_key(|violation| violation.counterexample.obligation);
        violations
    }

    /// How long the prover worked on it.
    pub fn proving_time(&self) -> Duration {
        self.findings.iter().map(|finding| finding.time).sum()
    }

    /// The largest violation, and its obligation.
    pub fn worst(&self) -> Option<(Obligation, f64)> {
        let violations = self.findings.iter().filter_map(Finding::violation);
        let worst = violations.max_by(|a, b| a.amount.total_cmp(&b.amount))?;
        Some((worst.counterexample.obligation, worst.amount))
    }
}

impl Finding {
    pub fn violation(&self) -> Option<&Violation> {
        if let Standing::Refuted(violation) = &self.standing { Some(violation) } else { None }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.standing, Standing::Undecided(_) | Standing::Skipped)
    }
}

impl Standing {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Bounded => "holds",
            Self::Refuted(_) => "refuted",
            Self::Undecided(_) => "undecided",
            Self::Skipped => "skipped",
        }
    }
}
