//! What to make of `unknown`, and of a bracket that is too wide.

use opacert_model::{Notion, Obligation, Rational};
use opacert_outcome::{
    folder::UNPROVED,
    words::{counted, rounded},
};

use crate::{Bracket, QueryStatus, Question, Unknown};

pub fn how_searchers_fared(unknown: &Unknown) -> Vec<String> {
    let mut lines = unknown.retired.clone();
    if unknown.best.is_none() {
        lines.push("no learner came up with a candidate".into());
    }
    if let Some(leak) = &unknown.leak {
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
pub fn for_unknown(question: &Question, unknown: &Unknown, saved: bool) -> Vec<String> {
    let problem = question.problem();
    if unknown.best.as_ref().is_some_and(|best| best.doubt().is_some()) {
        return vec![
            "δ may be within the model's error of where the verdict turns. `opacert bound` finds \
             the nearest values at which a verdict survives."
                .into(),
            "If you mean this very recurrence, write it under [dynamics], with numbers for `pi`."
                .into(),
        ];
    }
    let mut advice = Vec::new();
    if let Some(best) = &unknown.best {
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

pub fn for_bracket(bracket: &Bracket) -> Vec<String> {
    let mut advice =
        vec!["Allow more time with --timeout, or a wider bracket with --precision.".to_owned()];
    advice.extend(bracket.doubt.iter().map(|doubt| format!("One verdict was withheld: {doubt}.")));
    // An estimate far above what was proved may only mean that the search missed a decoy.
    let credible = 1.1 * bracket.leaks_at().map_or(0.0, Rational::to_f64);
    advice.extend(bracket.hardest.filter(|hardest| *hardest <= credible).map(|hardest| {
        format!(
            "The hardest secret run found keeps its decoys about {} away. The verdict may turn \
             there with no certificate to show it, since a certificate's decoy cannot see ahead.",
            rounded(hardest, 4)
        )
    }));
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
