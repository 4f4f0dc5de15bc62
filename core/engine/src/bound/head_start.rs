//! Takes up evidence from elsewhere. None of it is believed until it is judged.

use opacert_leak::as_secret_run;
use opacert_model::{Evidence, Rational};

use super::{Narrowing, SURVIVAL_SHARE, dearness, leads::Lead};
use crate::{Error, Judgement, Question, Source, effort};

/// The work on proving a similar problem's witness, as a share of the first pass's.
const BORROWING_SHARE: f64 = 0.3;

impl Narrowing<'_> {
    /// Makes it an end of the bracket, if it still holds and survives the model's error.
    pub(super) fn restore(&mut self, lead: &Lead) -> Result<(), Error> {
        // It may have needed a later pass's work.
        let ample = effort::BACKING * dearness(self.question.problem());
        let judged = match &lead.proof {
            _ if !self.bracket.surrounds(&lead.delta) => None,
            Some(proof) => self.replayed(lead, proof),
            None => self.judged_again(lead, ample)?,
        };
        if let Some(judgement) = judged.filter(|it| it.assurance().is_some()) {
            let usual = std::mem::replace(&mut self.effort, ample / SURVIVAL_SHARE);
            self.settle(judgement, (lead.learner.clone(), Vec::new()))?;
            self.effort = usual;
        }
        Ok(())
    }

    /// The proof may be about a finer model, to which the earlier run had moved.
    fn replayed(&self, lead: &Lead, proof: &Source) -> Option<Judgement> {
        let replay = |it: &Question| self.engine.replay(it, &lead.evidence, proof.clone());
        let mut question = self.question.at(lead.delta.clone()).ok()?;
        for _ in 0..effort::MOST_REFINEMENTS {
            match replay(&question) {
                Ok(judgement) => return Some(judgement),
                Err(_) => question = self.engine.finer(&question, self.stop)?,
            }
        }
        replay(&question).ok()
    }

    fn judged_again(&self, lead: &Lead, seconds: f64) -> Result<Option<Judgement>, Error> {
        let question = self.question.at(lead.delta.clone()).ok();
        let question = question.filter(|it| it.read_evidence(&lead.evidence).is_ok());
        let judge = |it| self.engine.judge(&it, &lead.evidence, Some(seconds), self.stop);
        question.map(judge).transpose()
    }

    /// Keeps a similar problem's certificate for the learners, and tries its witness just under the
    /// distance that it keeps decoys at here. `unit` has δ = 1.
    pub(super) fn borrow(&mut self, evidence: &Source, unit: &Question) -> Result<(), Error> {
        let witness = match unit.read_evidence(evidence) {
            Ok(Evidence::Witness(witness)) if !self.is_over() => witness,
            Ok(Evidence::Certificate(_)) => {
                self.borrowed_certificate = Some(evidence.clone());
                return Ok(());
            }
            _ => return Ok(()),
        };
        let budget = self.stop.budget(None, 1);
        let Some(witness) = as_secret_run(unit.problem(), witness, &budget) else { return Ok(()) };
        let delta = match opacert_leak::explain(unit.problem(), &witness).nearest {
            Some(nearest) => {
                Rational::from_f64_rounded(nearest, 9).map(|top| self.just_under(&top))
            }
            None => self.ceiling.clone(),
        };
        if let Some(delta) = delta.filter(|it| it.is_positive() && self.bracket.surrounds(it)) {
            self.adopt_witness(&witness, &delta, Vec::new(), BORROWING_SHARE * self.effort)?;
        }
        Ok(())
    }
}
