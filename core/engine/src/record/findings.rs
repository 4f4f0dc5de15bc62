//! A judgement's findings, and what each failure means.

use opacert_model::{Evidence, Interval, Obligation, Query};
use opacert_outcome::{self as outcome, ByName, Float, ObligationStatus};

use super::evidence::formulas;
use crate::{
    Finding, Judgement, QueryStatus, Violation,
    exact::{by_name, exact},
    secret_run::secret_run_fault,
};

pub fn judgement(judgement: &Judgement) -> outcome::Judgement {
    let violations = judgement.violations();
    let failed = violations.iter().map(|it| it.counterexample.obligation.name().to_owned());
    outcome::Judgement {
        assurance: judgement.assurance(),
        evidence: Some(match judgement.evidence() {
            Evidence::Witness(_) => outcome::Evidence::Witness,
            _ => outcome::Evidence::Certificate,
        }),
        formulas: formulas(judgement.evidence_text()).unwrap_or_default(),
        solvers: judgement.cross_check.solvers.clone(),
        failed: failed.clone().collect(),
        counterexamples: ByName(failed.zip(violations.iter().copied().map(violation)).collect()),
        obligations: judgement.findings.iter().map(|it| obligation(it, judgement)).collect(),
        disagreements: judgement.cross_check.disagreements.clone(),
        approximations: judgement.model_errors.clone(),
        doubt: judgement.doubt().map(ToString::to_string),
        replay_seconds: Float::about(judgement.replay_time.as_secs_f64()),
    }
}

fn obligation(finding: &Finding, judgement: &Judgement) -> outcome::Obligation {
    let row = judgement.cross_check.rows.iter().find(|row| row.name == finding.name);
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
        solvers: row.map(|row| row.answers.clone()).unwrap_or_default(),
        lacks_bounds: row.is_some_and(|row| row.lacks_bounds),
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
    let is_transient = judgement.is_transient();
    let is_listed = judgement.is_listed();
    let has_labels = matches!(judgement.evidence(), Evidence::Hindsight(_));
    String::from(match refuted.obligation {
        Obligation::WellFormed => "a formula of the problem is undefined",
        Obligation::Defined => "a formula of the certificate is undefined",
        Obligation::StartAllowed => "the decoy starts where no decoy may start",
        Obligation::DecoyExists if matches!(judgement.evidence(), Evidence::Catalogue(_)) => {
            "none of the catalogue's runs is a decoy for this secret run"
        }
        _ if refuted.name.ends_with(Query::FOLLOWED) => {
            let broken = refuted.violation().map(|it| it.counterexample.obligation);
            return format!("the run and its decoy fail {}", broken.unwrap_or(refuted.obligation));
        }
        Obligation::StartRelated if is_transient => {
            "the start is not where the transient's weights put it"
        }
        Obligation::OutputsClose if is_transient => "a gap in the enclosure grows to more than δ",
        Obligation::DecoyStays if is_transient => {
            "a start in the decoy's enclosure can be driven out of the state set"
        }
        Obligation::StartTracked if is_listed => "no estimate serves for this start",
        Obligation::OutputsClose if is_listed => {
            "an estimate has a decoy that is further off than δ"
        }
        Obligation::DecoyExists if is_listed => "an estimate has no decoy",
        Obligation::StepTracked if is_listed => "none of the estimate's `next` serves after a step",
        Obligation::OutputsClose if has_labels => "a live decoy's outputs are further off than δ",
        Obligation::DecoyStays if has_labels => "a live decoy is outside the state set",
        Obligation::StartTracked => "a start is not tracked",
        Obligation::DecoyExists => "the selected label is not live",
        Obligation::StepTracked => "one step leads to a point that is not tracked",
        Obligation::ParentLive => "the parent of a live label is not live",
        Obligation::ParentLeads => "the decoy's input does not take the parent to its child",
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
    let value = |value: &Interval| match value.as_point() {
        Some(number) => outcome::Value::Rational(exact(number)),
        None => outcome::Value::Irrational { about: Float(value.middle().to_f64()) },
    };
    let values = counterexample.values.iter().map(|it| (it.name.clone(), value(&it.value)));
    outcome::Counterexample {
        point: by_name(&counterexample.point),
        values: ByName(values.collect()),
        violation: Float::about(*amount),
    }
}
