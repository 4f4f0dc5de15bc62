//! What to make of `unknown`, and of a bracket that is too wide.

use opacert_model::Notion;
use opacert_outcome::{
    Verdict,
    folder::UNPROVED,
    words::{counted, rounded},
};

use crate::{Bracket, Doubt, Question, Unknown, estimate::Estimate};

/// A proof on either side has ample room once δ is this factor from the threshold.
const ROOM: f64 = 1.25;
const HORIZON: &str = "If the observer watches for only so long, say so with `horizon = N`: a proof \
                       for a limited time is much easier to find.";

pub fn how_searchers_fared(unknown: &Unknown) -> Vec<String> {
    let mut lines = unknown.retired.clone();
    if unknown.best.is_none() {
        lines.push("no learner came up with a candidate".into());
    }
    if let Some(leak) = &unknown.leak {
        let runs = counted(leak.runs as usize, "secret run");
        let mut line =
            format!("no leak was proved in {runs} of up to {}", counted(leak.steps, "step"));
        if leak.undecided > 0 {
            line += &format!("; {} could not be settled", counted(leak.undecided, "likely leak"));
        }
        lines.push(line);
    }
    lines
}

/// The one step that is most likely to bring a verdict. `is_late` if time ran out.
pub fn for_unknown(
    question: &Question,
    unknown: &Unknown,
    is_late: bool,
    is_saved: bool,
) -> String {
    if let Some(doubt) = unknown.best.as_ref().and_then(|best| best.doubt()) {
        return String::from(match doubt.room {
            _ if doubt.cause == Doubt::LATE => {
                "Allow more time with --timeout: the proof for the model itself is complete."
            }
            Some(_) => {
                "δ may be within the model's error of where the verdict turns. `opacert bound` finds \
                 the nearest values at which a verdict survives."
            }
            None => {
                "If you mean this very recurrence, write it under [dynamics], with numbers for `pi`."
            }
        });
    }
    let Some(estimate) = unknown.leak.as_ref().and_then(|it| Estimate::of(question, it)) else {
        return "Allow more time with --timeout.".into();
    };
    let Estimate { threshold, delta, is_rising } = estimate;
    let with_room = |other: f64| {
        format!(
            "A proof is easier further from where the verdict turns: try --delta {}, or `opacert \
             bound` for the nearest δ on each side that can be proved.",
            rounded(other, 2)
        )
    };
    // A δ that is suggested must be clearly further out than the one that failed.
    let further = ROOM * ROOM;
    match estimate.probable() {
        Verdict::Opaque if is_late && unknown.was_cut_short => {
            let resume = format!(", and go on from it with --start-from {UNPROVED}");
            format!(
                "Allow more time with --timeout: a candidate's proof was still under way{}.",
                if is_saved { &resume } else { "" }
            )
        }
        Verdict::Opaque if delta < ROOM * threshold => with_room(further * threshold),
        Verdict::Opaque if may_take_a_horizon(question) => HORIZON.into(),
        Verdict::NotOpaque if ROOM * delta > threshold => with_room(threshold / further),
        Verdict::NotOpaque => {
            "Allow more time with --timeout: each try at the leak's proof is twice as long as the last."
                .into()
        }
        Verdict::Unknown if is_rising => {
            "Allow more time with --timeout, so that longer runs are tried.".into()
        }
        _ => "`opacert bound` finds the nearest δ on each side that can be proved.".into(),
    }
}

pub fn for_leak(question: &Question) -> String {
    let first = match question.origin.file.numbers().is_empty() {
        true => "Name the numbers that you could change under [constants]. Then ",
        false => "",
    };
    format!(
        "{first}`opacert repair` ranks the constants by their effect, and with --vary \
         NAME=LOW:HIGH finds the least change that hides the secret."
    )
}

pub fn for_bracket(bracket: &Bracket) -> Vec<String> {
    let withheld = bracket.doubt.iter().map(|doubt| format!("One verdict was withheld: {doubt}."));
    let lacks_any_certificate = bracket.opaque.is_none()
        && bracket.leaks.as_ref().is_some_and(|end| may_take_a_horizon(&end.question));
    let step = match lacks_any_certificate {
        true => HORIZON,
        false => "Allow more time with --timeout, or a wider bracket with --precision.",
    };
    withheld.chain([step.into()]).collect()
}

fn may_take_a_horizon(question: &Question) -> bool {
    question.problem().horizon.is_none() && question.problem().notion == Notion::InitialState
}
