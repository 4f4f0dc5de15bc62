//! A verdict must survive what its model leaves out.
//!
//! The kernel proves a claim about a model: one with a decimal for π, rounded coefficients or an
//! integrator's step. The user asks about what the model stands for. So valid evidence is judged
//! again on a *reference*, a much finer model, and the change is set against the evidence's margin.
//! This can only withhold a verdict, never make one.

mod accuracy;
mod along;
mod catalogue;
mod certificate;
mod comparisons;
mod computed;
mod crossing;
mod disturbed;
mod fading;
mod following;
mod formulas;
mod gaps;
mod grazing;
mod invariance;
mod jumps;
mod levels;
mod margins;
mod measure;
mod mirror;
mod pairs;
mod pi;
mod refutation;
mod retrial;
mod runs;
mod unseen;
mod witness;

use std::cell::{Cell, OnceCell};

use opacert_abi::Approximation;
use opacert_model::Evidence;
use opacert_outcome::Float;

use self::{
    accuracy::Steps,
    retrial::{Failure, Retrial, shifted},
    witness::Explained,
};
use crate::{
    Approximated, Doubt, Engine, Error, Event, Judgement, ModelError, Question, SearchOptions,
    Stop, Validity, Verdict,
};

/// The share of the time for evidence with more margin. The rest is for a finer model.
const ROOM_SHARE: f64 = 0.5;

impl Engine {
    /// Adds the model's errors to a valid judgement, or makes it undecided and says why. Returns the
    /// nominal seconds of the proofs that this took.
    pub(crate) fn require_survival(
        &self,
        question: &Question,
        judgement: &mut Judgement,
        effort: Option<f64>,
        stop: Stop,
    ) -> Result<f64, Error> {
        let spent = Cell::new(0.0);
        for of in question.approximated() {
            if judgement.assurance().is_none() {
                break;
            }
            self.report(Event::Stage("judging the evidence on a finer model"));
            match self.model_error(question, judgement, of.clone(), effort, &spent, stop) {
                Ok(error) => judgement.model_errors.push(error),
                Err(Failure::Error(error)) => return Err(error),
                Err(Failure::Doubt { cause, room }) => {
                    let cause = if stop.is_due() { Doubt::LATE.into() } else { cause };
                    judgement.withhold(Doubt { of, cause, room });
                }
            }
        }
        Ok(spent.get())
    }

    fn model_error(
        &self,
        question: &Question,
        judgement: &Judgement,
        of: Approximated,
        effort: Option<f64>,
        spent: &Cell<f64>,
        stop: Stop,
    ) -> Result<ModelError, Failure> {
        let (reference, kind) = self.reference_for(question, &of, stop)?;
        let steps = &Steps::of(reference.problem(), kind);
        let mut step = steps.error_of(question.problem());
        if kind == Approximation::Truncation {
            if !self.settles(question, steps, &step, stop)? {
                let cause = "at a kink or a jump, a finer model may be off by as much";
                return Err(Failure::doubt(cause));
            }
            steps.add_unseen(question.problem(), &mut step);
            let mut errors = question.problem().states.iter().zip(&step.unseen);
            if let Some((mode, _)) = errors.find(|(it, error)| it.values.is_some() && **error > 0.0)
            {
                let name = &mode.name;
                return Err(Failure::doubt(format!("it may move `{name}` off its listed values")));
            }
        }
        let reference = &reference;
        let retrial = Retrial {
            engine: self,
            question,
            reference,
            kind,
            steps,
            step,
            judgement,
            own_proof: OnceCell::new(),
            mirror: OnceCell::new(),
            effort,
            spent,
            stop,
        };
        let is_proved = of == Approximated::Pi && retrial.holds_for_the_true_pi()?;
        let distance = match judgement.evidence() {
            _ if is_proved => None,
            Evidence::Certificate(_) | Evidence::Hindsight(_) | Evidence::Catalogue(_)
                if kind == Approximation::Rounding =>
            {
                retrial.require_real_walls(&retrial.opaque_on(reference)?).map(|()| None)?
            }
            Evidence::Certificate(certificate) => retrial.certificate(certificate)?,
            // Its decoys' steps are equations.
            Evidence::Hindsight(_) => {
                return Err(Failure::doubt(
                    "a certificate that chooses in hindsight has no margin for that error; name a \
                     `method` to ask about the recurrence itself",
                ));
            }
            Evidence::Observer(_) => {
                let cause = "an observer lists exact states, which the least error can move";
                return Err(Failure::doubt(cause));
            }
            Evidence::Catalogue(catalogue) => retrial.catalogue(catalogue).map(|()| None)?,
            Evidence::Witness(witness) => {
                let problems = [question.problem(), reference.problem()];
                if kind == Approximation::Truncation
                    && !jumps::has_room_at_switches(problems, witness, &retrial.step)
                {
                    return Err(Failure::doubt(jumps::OWN_RUN));
                }
                let explain = || opacert_leak::explain(question.problem(), witness);
                let explained = &Explained::new(&explain);
                if judgement.is_computed() {
                    retrial.computed_witness(explained)?
                } else if judgement.is_followed() {
                    retrial.followed_witness(witness, explained)?
                } else {
                    retrial.witness(witness, explained)?
                }
            }
        };
        let (step_error, distance_error) =
            (Float::about(retrial.step.of_range), distance.map(Float::about));
        let of_runs = !question.problem().is_bounded();
        Ok(ModelError { of, step_error, of_runs, distance_error, proved: is_proved })
    }

    /// Makes a refuted judgement undecided if its violations may be the model's error alone.
    pub(crate) fn require_real_violation(&self, judgement: &mut Judgement, stop: Stop) {
        let question = judgement.question().clone();
        let is_doubted = |of: &Approximated| {
            let reference = self.reference_for(&question, of, stop);
            reference.is_ok_and(|(reference, _)| !refutation::survives(judgement, &reference))
        };
        if judgement.validity() == Validity::Invalid
            && let Some(of) = question.approximated().into_iter().find(is_doubted)
        {
            let cause = String::from(match judgement.evidence() {
                Evidence::Catalogue(_) => "it fails for the model, which may be that error's doing",
                _ => "it fails for the model, but not clearly for a finer one",
            });
            judgement.withhold(Doubt { of, cause, room: None });
        }
    }

    fn reference_for(
        &self,
        question: &Question,
        of: &Approximated,
        stop: Stop,
    ) -> Result<(Question, Approximation), Error> {
        match of {
            Approximated::Pi => Ok((question.with_finer_pi()?, Approximation::Rounding)),
            Approximated::Plugin(_) => self.reference(question, stop),
        }
    }

    /// Looks for evidence of the same kind that has the margin which a doubt asks for, and returns
    /// it if it is valid for `question` and survives.
    pub(crate) fn with_more_room(
        &self,
        question: &Question,
        doubted: &Judgement,
        effort: Option<f64>,
        stop: Stop,
    ) -> Result<Option<Judgement>, Error> {
        let Some(room) = doubted.doubt().and_then(|doubt| doubt.room) else {
            return Ok(None);
        };
        let leaks = matches!(doubted.evidence(), Evidence::Witness(_));
        // Other evidence has other runs, with an error of their own.
        let Some(harder) = shifted(question, if leaks { 2.0 * room } else { -2.0 * room })? else {
            return Ok(None);
        };
        let given = doubted.source();
        let search = SearchOptions {
            start_from: (!leaks).then_some(&given),
            effort,
            ..SearchOptions::default()
        };
        let found = match self.search(&harder, &search, stop.share(ROOM_SHARE))?.verdict {
            Verdict::Opaque(found) if !leaks => found,
            Verdict::NotOpaque(found) if leaks => found,
            _ => return Ok(None),
        };
        let mut judgement = self.judge(question, &found.source(), effort, stop)?;
        self.require_survival(question, &mut judgement, effort, stop)?;
        Ok(judgement.assurance().map(|_| judgement))
    }
}
