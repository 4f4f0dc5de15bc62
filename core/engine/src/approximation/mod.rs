//! A verdict must survive what its model leaves out.
//!
//! The kernel proves a claim about a model: one with a decimal for π, rounded coefficients or an
//! integrator's step. The user asks about what the model stands for. So valid evidence is judged
//! again on a *reference*, a much finer model, and the change is set against the evidence's margin.
//! This can only withhold a verdict, never make one.

mod accuracy;
mod certificate;
mod comparisons;
mod levels;
mod pairs;
mod pi;
mod runs;
mod witness;

use opacert_abi::Approximation;
use opacert_model::{Evidence, Node, Norm, Problem, Query, Rational, Variable};
use opacert_prover::{Outcome, decide};

use self::accuracy::StepError;
use crate::{Engine, Error, Event, Judgement, Question, Search, Source, Stop, Validity, Verdict};
use crate::{check::own_proof_rejected, effort};

/// A doubt that outlasts this many finer models is not about their accuracy.
pub(crate) const MOST_REFINEMENTS: usize = 2;
/// The share of the time for evidence with more margin. The rest is for a finer model.
const ROOM_SHARE: f64 = 0.5;

/// How far a model was found to be from what it stands for, where a verdict survived that.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelError {
    pub of: Approximated,
    /// The most by which one step misplaces a state, as a share of that state's range.
    pub step: f64,
    /// By how much the error moved the distance between a run and its decoy, where that was measured.
    pub distance: Option<f64>,
    /// Whether the kernel proved the verdict for the real thing. If not, its survival is an estimate.
    pub is_proved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approximated {
    /// The decimal that `pi` is.
    Pi,
    /// What the dynamics plugin of this name wrote.
    Plugin(String),
}

/// Why a verdict that is proved for the model is not given.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub of: Approximated,
    /// What was found, as a clause.
    pub cause: String,
    /// Evidence with this much more margin in distance may survive.
    pub(crate) room: Option<f64>,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match &self.of {
            Approximated::Pi => "the rounding of `pi`".into(),
            Approximated::Plugin(name) => format!("the error of the `{name}` model"),
        };
        write!(formatter, "it is proved for the model, but may not survive {what}: {}", self.cause)
    }
}

/// Why evidence fails against one reference.
enum Failure {
    Doubt { cause: String, room: Option<f64> },
    Error(Error),
}

impl Failure {
    fn doubt(cause: impl Into<String>) -> Self {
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
struct Retrial<'a> {
    engine: &'a Engine,
    question: &'a Question,
    reference: &'a Question,
    kind: Approximation,
    judgement: &'a Judgement,
    /// For the searches that back a certificate up; see [`Search::effort`].
    effort: Option<f64>,
    stop: Stop<'a>,
}

impl Retrial<'_> {
    /// Whether the kernel accepts a proof that is found in about so many seconds of work.
    fn proves(&self, query: &Query, seconds: Option<f64>) -> Result<bool, Failure> {
        let nodes = seconds.map(|seconds| effort::nodes(query, seconds));
        let budget = self.stop.budget(nodes, self.engine.settings.threads.get());
        let Outcome::Proved(derivation) = decide(query, &budget) else { return Ok(false) };
        opacert_kernel::replay_query(query, &derivation).map_err(own_proof_rejected)?;
        Ok(true)
    }
}

impl Engine {
    /// Adds the model's errors to a valid judgement, or makes it undecided and says why.
    pub(crate) fn require_survival(
        &self,
        question: &Question,
        judgement: &mut Judgement,
        effort: Option<f64>,
        stop: Stop,
    ) -> Result<(), Error> {
        for of in question.approximated() {
            if judgement.assurance().is_none() {
                break;
            }
            self.report(Event::Stage("judging the evidence on a finer model"));
            match self.model_error(question, judgement, of.clone(), effort, stop) {
                Ok(error) => judgement.model_errors.push(error),
                Err(Failure::Error(error)) => return Err(error),
                Err(Failure::Doubt { cause, room }) => {
                    let late = "time ran out while it was judged on a finer model";
                    let cause = if stop.is_due() { late.into() } else { cause };
                    judgement.doubt = Some(Doubt { of, cause, room });
                    (judgement.validity, judgement.proof) = (Validity::Undecided, None);
                    judgement.model_errors.clear();
                }
            }
        }
        Ok(())
    }

    fn model_error(
        &self,
        question: &Question,
        judgement: &Judgement,
        of: Approximated,
        effort: Option<f64>,
        stop: Stop,
    ) -> Result<ModelError, Failure> {
        let (reference, kind) = match of {
            Approximated::Pi => (question.with_finer_pi()?, Approximation::Rounding),
            Approximated::Plugin(_) => self.reference(question, stop)?,
        };
        let step = StepError::between(question.problem(), reference.problem(), kind).of_range;
        let retrial = Retrial {
            engine: self,
            question,
            reference: &reference,
            kind,
            judgement,
            effort,
            stop,
        };
        let is_proved = of == Approximated::Pi && retrial.holds_for_the_true_pi()?;
        let distance = match &judgement.evidence {
            _ if is_proved => None,
            Evidence::Certificate(certificate) => retrial.certificate(certificate)?,
            Evidence::Witness(witness) => retrial.witness(witness)?,
        };
        Ok(ModelError { of, step, distance, is_proved })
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
        let Some(room) = doubted.doubt.as_ref().and_then(|doubt| doubt.room) else {
            return Ok(None);
        };
        let leaks = matches!(doubted.evidence, Evidence::Witness(_));
        // Other evidence has other runs, with an error of their own.
        let Some(harder) = shifted(question, if leaks { 2.0 * room } else { -2.0 * room })? else {
            return Ok(None);
        };
        let given = doubted.source();
        let search = Search { start_from: (!leaks).then_some(&given), effort, ..Search::default() };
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

impl Judgement {
    pub(crate) fn source(&self) -> Source {
        Source::new("the evidence", self.evidence_text.clone())
    }
}

/// The question with the greatest distance between outputs changed by at least that much.
fn shifted(question: &Question, by: f64) -> Result<Option<Question>, Error> {
    let Some(by) = Rational::from_f64_rounded(1.1 * by, 2) else { return Ok(None) };
    let delta = match question.problem().norm {
        Norm::PerOutput(_) => question.delta() * (Rational::ONE + by),
        Norm::Euclidean | Norm::Max => question.delta() + by,
    };
    (!delta.is_negative()).then(|| question.at(delta)).transpose()
}

/// The distance, comparable with the problem's δ, that these differences between outputs make.
fn distance(problem: &Problem, gaps: impl IntoIterator<Item = f64>) -> f64 {
    let gaps = gaps.into_iter().map(f64::abs);
    match &problem.norm {
        Norm::Euclidean => gaps.fold(0.0, f64::hypot),
        Norm::Max => gaps.fold(0.0, f64::max),
        Norm::PerOutput(units) => {
            let seen = gaps.zip(units).filter(|(gap, _)| *gap > 0.0);
            seen.map(|(gap, unit)| gap / unit.to_f64()).fold(0.0, f64::max)
        }
    }
}

/// A few random points within the variables' ranges.
fn anywhere(variables: &[Variable]) -> Vec<Vec<f64>> {
    const POINTS: usize = 4;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut draw = |it: &Variable| it.range.lower.to_f64() + rng.f64() * it.range.width().to_f64();
    (0..POINTS).map(|_| variables.iter().map(&mut draw).collect()).collect()
}

/// The point in short exact numbers, with each mode at the nearest of its values.
fn exact_point(variables: &[Variable], point: &[f64]) -> Option<Vec<Rational>> {
    let values = variables.iter().zip(point).map(|(variable, value)| {
        let value = Rational::from_f64_rounded(*value, 12)?;
        let modes = variable.values.iter().flatten();
        Some(modes.min_by_key(|mode| (*mode - &value).abs()).cloned().unwrap_or(value))
    });
    values.collect()
}

fn is_affine(problem: &Problem) -> bool {
    let formulas = problem.dynamics.iter().chain(problem.outputs.iter().map(|it| &it.value));
    let nodes = problem.graph.reachable(formulas.map(|formula| formula.0));
    let mut nodes = nodes.into_iter().map(|id| problem.graph.node(id));
    nodes.all(|node| matches!(node, Node::Constant(_) | Node::Variable(_) | Node::Sum(..)))
}
