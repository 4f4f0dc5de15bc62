//! What to make of `unknown`.

use opacert_engine::{QueryStatus, Question, Unknown};
use opacert_model::{Notion, Obligation};

use super::{counted, rounded};
use crate::folder::UNPROVED;

/// How each searcher fared.
pub fn course(impasse: &Unknown) -> Vec<String> {
    let mut lines = impasse.retired.clone();
    if impasse.best.is_none() {
        lines.push("no learner came up with a candidate".into());
    }
    if let Some(leak) = &impasse.leak {
        let runs = counted(leak.runs as usize, "secret run");
        let mut line =
            format!("no leak was proved in {runs} of up to {}", counted(leak.steps, "step"));
        if let Some(distance) = leak.hardest.filter(|distance| distance.is_finite()) {
            line += &format!("; the hardest kept its decoys about {} away", rounded(distance, 3));
        }
        if leak.undecided > 0 {
            line += &format!("; {} could not be settled", counted(leak.undecided, "likely leak"));
        }
        lines.push(line);
    }
    lines
}

/// What the user might change, the most telling first.
pub fn advice(question: &Question, impasse: &Unknown, saved: bool) -> Vec<String> {
    let problem = question.problem();
    if impasse.best.as_ref().is_some_and(|best| best.doubt().is_some()) {
        return vec![
            "δ may be within the model's error of where the verdict turns. `opacert bound` finds \
             the nearest values at which a verdict survives."
                .into(),
            "If you mean this very recurrence, write it under [dynamics], with numbers for `pi`."
                .into(),
        ];
    }
    let mut advice = Vec::new();
    if let Some(best) = &impasse.best {
        advice.extend(best.worst().map(|(obligation, _)| against(obligation).to_owned()));
        if best.findings.iter().any(|one| matches!(one.status, QueryStatus::Undecided(_))) {
            advice.push(
                "The candidate may well be valid. A longer --timeout gives the prover time to \
                 finish, and a slightly larger δ gives it room."
                    .into(),
            );
        }
        advice.push(if saved {
            format!("Go on from the saved candidate with --start-from {UNPROVED}, or mend it and `opacert check` it.")
        } else {
            "Add --out DIR to keep the best candidate; --start-from goes on from it.".into()
        });
    }
    advice.push(
        "`opacert bound` looks for a smaller δ that leaks and a larger one that is opaque. \
         Close to where the verdict turns, both are hard to prove."
            .into(),
    );
    if problem.horizon.is_none() && problem.notion == Notion::InitialState {
        advice.push("If the observer watches for only so long, say so with `horizon = N`.".into());
    }
    advice.push(
        "Try another --seed or a longer --timeout. A certificate's decoy cannot see the future, \
         so some opaque systems have none."
            .into(),
    );
    advice
}

fn against(obligation: Obligation) -> &'static str {
    match obligation {
        Obligation::DecoyStays => {
            "The decoy runs into a bound of the state set. If that bound is not a physical limit, \
             widen it, and keep the old range as `window` under [sets]."
        }
        Obligation::InputAllowed => {
            "The decoy needs more input than it has. Check the bounds under [input], and whether \
             the observer really knows each of `observed_inputs`."
        }
        Obligation::StartAllowed | Obligation::StartRelated => {
            "Some secret start has no decoy near it. Check that `initial` and `non_secret` leave \
             starts within δ of every secret one."
        }
        Obligation::SecretMasked => {
            "The decoy cannot keep out of the secret set. Check that every secret state has a \
             non-secret one within δ."
        }
        _ => {
            "The decoy drifts away from the secret run. Try a larger δ, or narrow the claim with a \
             `window` under [sets]."
        }
    }
}
