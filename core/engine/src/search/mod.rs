//! Looks for evidence either way.

mod backlog;
mod hunting;
mod lanes;
mod learning;
mod options;
mod pool;
mod portfolio;
mod turn;
mod verdict;

pub(crate) use portfolio::{Portfolio, Unfinished};

pub use self::options::SearchOptions;
pub use self::verdict::{Unknown, Verdict, Verification};
use crate::effort::MOST_REFINEMENTS;
use crate::{Engine, Error, Question, Stop};

impl Engine {
    /// Searches for a certificate and a witness at once, and has the solvers cross-check the first
    /// that is proved. Where that does not survive the model's error, the model is refined.
    /// `watcher` sees the result before the solvers do.
    pub fn verify(
        &self,
        question: &Question,
        search: &SearchOptions,
        watcher: impl FnOnce(&Verification),
        stop: Stop,
    ) -> Result<Verification, Error> {
        self.vet_settings(stop)?;
        let mut found = self.search_refining(question, search, stop)?;
        watcher(&found);
        self.cross_check(&mut found.verdict, stop)?;
        Ok(found)
    }

    /// [`Self::verify`] without the cross-check.
    pub(crate) fn search_refining(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        let mut found = self.search_surviving(question, search, stop)?;
        let coarsest = found.question.clone();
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
        Ok(self.barrier_instead(&coarsest, &found, search, stop)?.unwrap_or(found))
    }

    /// A flowpipe must bear an error of either sign in every step, which no decoy along a slanted wall
    /// does, however fine the model. A barrier is judged by its margins, and may survive where that has not.
    fn barrier_instead(
        &self,
        question: &Question,
        found: &Verification,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Option<Verification>, Error> {
        let Verdict::Unknown(Unknown { best: Some(best), .. }) = &found.verdict else {
            return Ok(None);
        };
        if !(best.rests_on_flowpipe() && best.doubt().is_some()) || stop.is_due() {
            return Ok(None);
        }
        let search =
            SearchOptions { start_from: None, flowpipes: false, witnesses: false, ..*search };
        let other = self.search_surviving(question, &search, stop)?;
        let work = found.work + other.work;
        Ok(other.verdict.proved().is_some().then_some(Verification { work, ..other }))
    }

    /// [`Self::search`], with a verdict only if it survives the model's error.
    fn search_surviving(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        let mut found = self.search(question, search, stop)?;
        if let Verdict::Opaque(mut proved) | Verdict::NotOpaque(mut proved) = found.verdict {
            self.require_survival(question, &mut proved, search.effort, stop)?;
            let other = self.with_more_room(question, &proved, search.effort, stop)?;
            found.verdict = Verdict::of(other.unwrap_or(proved));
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
        Ok(Portfolio::new(self, question, search, Unfinished::new(), stop)?.run()?.0)
    }
}
