//! A judgement's findings, and what each failure means.

use opacert_model::{Evidence, Interval, Named, Obligation};
use opacert_outcome::{self as outcome, ByName, Float, ObligationStatus};

use super::{evidence::formulas, setting::exact};
use crate::{
    Approximated, Assurance, Finding, Judgement, ModelError, QueryStatus, Violation,
    secret_run::secret_run_fault,
};

pub fn judgement(judgement: &Judgement) -> outcome::Judgement {
    let violations = judgement.violations();
    let failed = violations.iter().map(|it| it.counterexample.obligation.name().to_owned());
    let disagreements =
        judgement.cross_check.disagreements.iter().map(|it| outcome::Disagreement {
            solver: it.solver.clone(),
            obligation: it.query.clone(),
            reason: it.reason.clone(),
        });
    outcome::Judgement {
        assurance: judgement.assurance().map(|assurance| match assurance {
            Assurance::Exact => outcome::Assurance::Exact,
            Assurance::Solvers => outcome::Assurance::Solvers,
        }),
        evidence: Some(match judgement.evidence() {
            Evidence::Certificate(_) => outcome::Evidence::Certificate,
            Evidence::Witness(_) => outcome::Evidence::Witness,
        }),
        formulas: formulas(judgement.evidence_text()).unwrap_or_default(),
        solvers: judgement.cross_check.solvers(),
        failed: failed.clone().collect(),
        counterexamples: ByName(failed.zip(violations.iter().copied().map(violation)).collect()),
        obligations: judgement.findings.iter().map(|it| obligation(it, judgement)).collect(),
        disagreements: disagreements.collect(),
        approximations: judgement.model_errors.iter().map(model_error).collect(),
        doubt: judgement.doubt().map(ToString::to_string),
        replay_seconds: Float::about(judgement.replay_time.as_secs_f64()),
    }
}

fn obligation(finding: &Finding, judgement: &Judgement) -> outcome::Obligation {
    let rows = judgement.cross_check.rows.iter().filter(|row| row.name == finding.name);
    let answers = rows.flat_map(|row| &row.cells).map(|cell| {
        let answer = outcome::SolverAnswer {
            status: cell.status.name().into(),
            bound: Float::about(cell.bound),
            infeasible: cell.bound == f64::NEG_INFINITY,
            seconds: Float::about(cell.time.as_secs_f64()),
        };
        (cell.solver.clone(), answer)
    });
    let (status, reason) = match &finding.status {
        QueryStatus::Proved => (ObligationStatus::Proved, None),
        QueryStatus::Bounded => (ObligationStatus::Holds, None),
        QueryStatus::Refuted(_) => (ObligationStatus::Refuted, Some(meaning(finding, judgement))),
        QueryStatus::Undecided(why) => (ObligationStatus::Undecided, Some(why.clone())),
        QueryStatus::Skipped => (ObligationStatus::Skipped, None),
    };
    outcome::Obligation {
        name: finding.name.clone(),
        status,
        seconds: Float::about(finding.time.as_secs_f64()),
        solvers: ByName(answers.collect()),
        reason,
        counterexample: finding.violation().map(violation),
    }
}

fn meaning(refuted: &Finding, judgement: &Judgement) -> String {
    if let (Evidence::Witness(witness), Obligation::SecretRun) =
        (judgement.evidence(), refuted.obligation)
        && let Some(fault) = secret_run_fault(judgement.question().problem(), witness)
    {
        return fault;
    }
    String::from(match refuted.obligation {
        Obligation::WellFormed => "a formula of the problem is undefined",
        Obligation::Defined => "a formula of the certificate is undefined",
        Obligation::StartAllowed => "the decoy starts where no decoy may start",
        Obligation::StartRelated => "the barrier is above 0 at the start",
        Obligation::OutputsClose => "the barrier admits a pair whose outputs differ by more than δ",
        Obligation::SecretMasked => "the run is in the secret set, and its decoy is not non-secret",
        Obligation::InputAllowed => {
            "the decoy's input is out of bounds, or does not copy an observed one"
        }
        Obligation::DecoyStays => "the decoy's next state is outside the state set",
        Obligation::StepRelated => "one step takes the barrier above 0",
        Obligation::SecretRun => "this is not a secret run",
        Obligation::NoDecoy => "the witness has this decoy",
    })
}

fn violation(Violation { counterexample, amount }: &Violation) -> outcome::Counterexample {
    fn by_name<T, U>(entries: &[Named<T>], convert: impl Fn(&T) -> U) -> ByName<U> {
        ByName(entries.iter().map(|entry| (entry.name.clone(), convert(&entry.value))).collect())
    }
    let value = |value: &Interval| match value.as_point() {
        Some(number) => outcome::Value::Rational(exact(number)),
        None => outcome::Value::Irrational { about: Float(value.middle().to_f64()) },
    };
    outcome::Counterexample {
        point: by_name(&counterexample.point, exact),
        values: by_name(&counterexample.values, value),
        violation: Float::about(*amount),
    }
}

fn model_error(error: &ModelError) -> outcome::ModelError {
    outcome::ModelError {
        of: match &error.of {
            Approximated::Pi => outcome::Approximated::Pi,
            Approximated::Plugin(name) => outcome::Approximated::Plugin(name.clone()),
        },
        step_error: Float::about(error.step),
        distance_error: error.distance.map(Float::about),
        proved: error.is_proved,
    }
}
