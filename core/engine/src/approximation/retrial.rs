//! What the judging of either kind of evidence on a reference shares.

use std::cell::{Cell, OnceCell};

use opacert_abi::Approximation;
use opacert_kernel::{Derivation, Proof};
use opacert_model::{Norm, Problem, Query, Rational};
use opacert_prover::{Outcome, Progress};

use super::accuracy::{StepError, Steps};
use super::mirror::mirrored;
use crate::{Engine, Error, Judgement, Question, Stop, proving::go_on_within};

/// A margin must be this many times the largest change that the simulated runs show.
pub const SAFETY: f64 = 4.0;

/// Why evidence fails against one reference.
pub enum Failure {
    Doubt { cause: String, room: Option<f64> },
    Error(Error),
}

impl Failure {
    pub fn doubt(cause: impl Into<String>) -> Self {
        Self::Doubt { cause: cause.into(), room: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Internal(_) => Self::Error(error),
            Error::Input(why) | Error::Undecided(why) => {
                let why = why.lines().next().unwrap_or_default().trim_start_matches("error: ");
                Self::doubt(format!("there is no finer model to judge it on ({why})"))
            }
        }
    }
}

/// Valid evidence for a model, beside a much finer model.
pub struct Retrial<'a> {
    pub engine: &'a Engine,
    pub question: &'a Question,
    pub reference: &'a Question,
    pub kind: Approximation,
    /// The reference's, and the model's error over them.
    pub steps: &'a Steps<'a>,
    pub step: StepError,
    pub judgement: &'a Judgement,
    /// The judgement's proof, once it has been read,
    pub own_proof: OnceCell<Option<Proof>>,
    /// and the model's mirror image, once it has been built.
    pub mirror: OnceCell<Problem>,
    /// For the searches that back a certificate up; see [`SearchOptions::effort`].
    pub effort: Option<f64>,
    /// The nominal seconds of its proofs so far.
    pub spent: &'a Cell<f64>,
    pub stop: Stop<'a>,
}

impl Retrial<'_> {
    pub fn mirror(&self) -> &Problem {
        self.mirror.get_or_init(|| mirrored(self.question.problem(), self.reference.problem()))
    }

    /// Whether the kernel accepts a proof that is found in about so many seconds of work.
    pub fn proves(&self, query: &Query, seconds: Option<f64>) -> Result<bool, Failure> {
        Ok(matches!(self.decides(query, seconds)?, Outcome::Proved(_)))
    }

    /// What comes of that work. A proof has been replayed.
    pub fn decides(&self, query: &Query, seconds: Option<f64>) -> Result<Outcome, Failure> {
        let threads = self.engine.settings.threads.get();
        let guide =
            (query.name == Query::NO_DECOY_FOLLOWED).then(|| self.own_derivation(query)).flatten();
        let mut progress = guide.map(Progress::guided_by).unwrap_or_default();
        let (outcome, spent) = go_on_within(query, &mut progress, seconds, threads, self.stop);
        self.spent.set(self.spent.get() + spent);
        if let Outcome::Proved(derivation) = &outcome {
            opacert_kernel::replay_query_on(threads, query, derivation)
                .map_err(Error::own_proof_rejected)?;
        }
        Ok(outcome)
    }

    /// That of the model's query of the same name.
    pub fn own_derivation(&self, query: &Query) -> Option<&Derivation> {
        let proof = self.own_proof.get_or_init(|| self.judgement.proof()?.parse().ok());
        proof.as_ref()?.derivation(&query.name)
    }

    /// Whether each query of a claim is so proved.
    pub fn proves_within(&self, claim: &[Query], seconds: Option<f64>) -> Result<bool, Failure> {
        for query in claim {
            if !self.proves(query, seconds)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The same with the usual effort. No claim is not proved.
    pub fn proves_all(&self, claim: Option<Vec<Query>>) -> Result<bool, Failure> {
        claim.map_or(Ok(false), |claim| self.proves_within(&claim, self.effort))
    }
}

/// The question with the greatest distance between outputs changed by at least that much.
pub fn shifted(question: &Question, by: f64) -> Result<Option<Question>, Error> {
    let Some(by) = Rational::from_f64_rounded(1.1 * by, 2) else { return Ok(None) };
    let delta = match question.problem().norm {
        Norm::PerOutput(_) => question.delta() * (Rational::ONE + by),
        Norm::Euclidean | Norm::Max => question.delta() + by,
    };
    (!delta.is_negative()).then(|| question.at(delta)).transpose()
}
