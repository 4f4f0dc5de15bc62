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

use portfolio::Portfolio;
pub(crate) use portfolio::Unfinished;

pub use self::options::SearchOptions;
pub use self::verdict::{Unknown, Verdict, Verification};
use crate::effort::{self, MOST_REFINEMENTS};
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
        if let Verdict::Opaque(proved) | Verdict::NotOpaque(proved) = &mut found.verdict {
            self.cross_check(proved, stop)?;
        }
        Ok(found)
    }

    /// [`Self::verify`] without the cross-check.
    pub(crate) fn search_refining(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        let mut found = self.search_either_model(question, search, stop)?;
        let coarsest = found.question.clone();
        for _ in 0..MOST_REFINEMENTS {
            let Some(finer) =
                found.verdict.doubt().and_then(|it| self.refined(&found.question, it, stop))
            else {
                break;
            };
            let search = SearchOptions { start_from: None, ..*search };
            let again = self.search_surviving(&finer, &search, &mut Unfinished::default(), stop)?;
            if again.verdict.proved().is_none() && again.verdict.doubt().is_none() {
                break;
            }
            found = Verification { work: found.work + again.work, ..again };
        }
        Ok(self.barrier_instead(&coarsest, &found, search, stop)?.unwrap_or(found))
    }

    /// A flowpipe must bear an error of either sign in every step, which no decoy along a wall does,
    /// however fine the model. A barrier is judged by its margins, and may survive where that has not.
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
        if !(best.is_flowpipe() && best.doubt().is_some()) || stop.is_due() {
            return Ok(None);
        }
        let search =
            SearchOptions { start_from: None, flowpipes: false, witnesses: false, ..*search };
        let other = self.search_surviving(question, &search, &mut Unfinished::default(), stop)?;
        Ok(other
            .verdict
            .proved()
            .is_some()
            .then(|| Verification { work: found.work + other.work, ..other }))
    }

    /// An accurate step is a nested formula, about which proofs are hard to find. Unless one is found
    /// soon, a rough step gets a turn. Its verdict counts if it survives that step's larger error.
    fn search_either_model(
        &self,
        question: &Question,
        search: &SearchOptions,
        stop: Stop,
    ) -> Result<Verification, Error> {
        let (mut work, mut begun) = (0.0, Unfinished::default());
        if let Some(rough) = self.roughened(question, stop).filter(|_| search.start_from.is_none())
        {
            let turns = [(question, &mut begun), (&rough, &mut Unfinished::default())];
            for ((question, begun), (effort, share)) in turns.into_iter().zip(effort::EITHER_MODEL)
            {
                let brief = SearchOptions { effort: Some(effort), ..*search };
                let found = self.search_surviving(question, &brief, begun, stop.share(share))?;
                work += found.work;
                if found.verdict.proved().is_some() {
                    return Ok(Verification { work, ..found });
                }
            }
        }
        let found = self.search_surviving(question, search, &mut begun, stop)?;
        Ok(Verification { work: work + found.work, ..found })
    }

    /// [`Self::search_on`], with a verdict only if it survives the model's error.
    fn search_surviving(
        &self,
        question: &Question,
        search: &SearchOptions,
        begun: &mut Unfinished,
        stop: Stop,
    ) -> Result<Verification, Error> {
        let mut found;
        (found, *begun) = self.search_on(question, search, std::mem::take(begun), stop)?;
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
        Ok(self.search_on(question, search, Unfinished::default(), stop)?.0)
    }

    /// [`Self::search`], which takes up the proofs that an earlier one left, and leaves its own.
    pub(crate) fn search_on(
        &self,
        question: &Question,
        search: &SearchOptions,
        unfinished: Unfinished,
        stop: Stop,
    ) -> Result<(Verification, Unfinished), Error> {
        Portfolio::new(self, question, search, unfinished, stop)?.run(search.effort, stop)
    }
}
