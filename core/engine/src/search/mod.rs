//! Looks for evidence either way.

mod backlog;
mod hunting;
mod learning;
mod pool;
mod portfolio;
mod turn;

use portfolio::Portfolio;

use crate::approximation::MOST_REFINEMENTS;
use crate::{Doubt, Engine, Error, Judgement, Question, Round, Source, Stop};

/// What to look for, and from where.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions<'a> {
    /// Evidence to judge first. The learners go on from a certificate.
    pub start_from: Option<&'a Source>,
    pub certificates: bool,
    pub witnesses: bool,
    /// Gives up after about this many seconds of work. One thread counts them, and reads no clock.
    pub effort: Option<f64>,
}

impl Default for SearchOptions<'_> {
    fn default() -> Self {
        Self { start_from: None, certificates: true, witnesses: true, effort: None }
    }
}

#[derive(Clone, Debug)]
pub struct Verification {
    /// The one that was asked, or the same about a finer model.
    pub question: Question,
    pub verdict: Verdict,
    /// Whose certificate it is, proved or not.
    pub learner: Option<String>,
    /// The course of the search.
    pub rounds: Vec<Round>,
    /// The work of the searchers, in nominal seconds. On one thread it depends on the seed alone.
    pub work: f64,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// With a valid certificate.
    Opaque(Judgement),
    /// With a valid witness.
    NotOpaque(Judgement),
    Unknown(Unknown),
}

/// Where a search stood when it ended with no verdict.
#[derive(Clone, Debug, Default)]
pub struct Unknown {
    /// The certificate that came nearest, or evidence that did not survive its model's error.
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

    /// Why there is no verdict, if one was proved for the model.
    pub fn doubt(&self) -> Option<&Doubt> {
        let Self::Unknown(unknown) = self else { return None };
        unknown.best.as_ref()?.doubt()
    }
}

impl Engine {
    /// Searches for a certificate and a witness at once, and has the solvers cross-check the first
    /// that is proved. Where that does not survive the model's error, the model is refined.
    pub fn verify(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        self.verify_watched(question, search, |_| {}, stop)
    }

    /// [`Self::verify`], where `watcher` sees the result before the solvers do.
    pub fn verify_watched(
        &self,
        question: &Question,
        search: &SearchOptions,
        watcher: impl FnOnce(&Verification),
        stop: Stop,
    ) -> Result<Verification, Error> {
        self.vet_settings(stop)?;
        let mut found = self.search_surviving(question, search, stop)?;
        for _ in 0..MOST_REFINEMENTS {
            let Some(finer) =
                found.verdict.doubt().and_then(|it| self.refined(&found.question, it, stop))
            else {
                break;
            };
            let search = SearchOptions { start_from: None, ..*search };
            let again = self.search_surviving(&finer, &search, stop)?;
            if again.verdict.proved().is_none() && again.verdict.doubt().is_none() {
                break;
            }
            found = Verification { work: found.work + again.work, ..again };
        }
        watcher(&found);
        if let Verdict::Opaque(proved) | Verdict::NotOpaque(proved) = &mut found.verdict {
            self.cross_check(&found.question, proved, stop)?;
        }
        Ok(found)
    }

    /// [`Self::search`], with a verdict only if it survives the model's error.
    fn search_surviving(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        let mut found = self.search(question, search, stop)?;
        if let Verdict::Opaque(proved) | Verdict::NotOpaque(proved) = &mut found.verdict {
            self.require_survival(question, proved, search.effort, stop)?;
            if let Some(other) = self.with_more_room(question, proved, search.effort, stop)? {
                *proved = other;
            }
            if proved.doubt().is_some() {
                let best = Some(proved.clone());
                found.verdict = Verdict::Unknown(Unknown { best, ..Unknown::default() });
            }
        }
        Ok(found)
    }

    /// One search, whose verdict is about the model as it stands and has had no cross-check.
    pub(crate) fn search(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        Portfolio::new(self, question, search, stop)?.run(search.effort, stop)
    }
}
