//! Looks for evidence either way.

mod backlog;
mod crew;
mod hunting;
mod learning;
mod portfolio;
mod turn;

use portfolio::Portfolio;

use crate::{Engine, Error, Judgement, Question, Round, Source, Stop};

/// What to look for, and from where.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// Evidence to judge first. The learners go on from a certificate.
    pub start_from: Option<&'a Source>,
    pub certificates: bool,
    pub witnesses: bool,
    /// Gives up after about this many seconds of work. One thread counts them, and reads no clock.
    pub effort: Option<f64>,
}

impl Default for Search<'_> {
    fn default() -> Self {
        Self { start_from: None, certificates: true, witnesses: true, effort: None }
    }
}

#[derive(Clone, Debug)]
pub struct Verification {
    pub verdict: Verdict,
    /// Whose certificate it is, proved or not.
    pub learner: Option<String>,
    /// The course of the search.
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// With a valid certificate.
    Opaque(Judgement),
    /// With a valid witness.
    NotOpaque(Judgement),
    Unknown(Impasse),
}

/// Where a search stood when it ended with no verdict.
#[derive(Clone, Debug, Default)]
pub struct Impasse {
    /// The certificate that came nearest. It is invalid or undecided.
    pub best: Option<Judgement>,
    /// For each learner that left early, a sentence that says why.
    pub retired: Vec<String>,
    /// How far the search for a leak got.
    pub leak: Option<opacert_leak::Progress>,
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Opaque(_) => "opaque",
            Self::NotOpaque(_) => "not-opaque",
            Self::Unknown(_) => "unknown",
        }
    }

    /// The valid evidence behind the verdict.
    pub fn proved(&self) -> Option<&Judgement> {
        match self {
            Self::Opaque(judgement) | Self::NotOpaque(judgement) => Some(judgement),
            Self::Unknown(_) => None,
        }
    }
}

impl Engine {
    /// Searches for a certificate and a witness at once, and has the solvers cross-check the first
    /// that is proved.
    pub fn verify(
        &self,
        question: &Question,
        search: &Search,
        stop: Stop,
    ) -> Result<Verification, Error> {
        self.vet_settings(stop)?;
        let mut verification = self.search(question, search, stop)?;
        if let Verdict::Opaque(proved) | Verdict::NotOpaque(proved) = &mut verification.verdict {
            self.cross_check(question, proved, stop)?;
        }
        Ok(verification)
    }

    /// [`Self::verify`] without the cross-check.
    pub fn search(
        &self,
        question: &Question,
        search: &Search,
        stop: Stop,
    ) -> Result<Verification, Error> {
        Portfolio::new(self, question, search, stop)?.run(search.effort, stop)
    }
}
