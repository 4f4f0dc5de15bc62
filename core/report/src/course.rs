//! The figure of how an outcome was reached.

use opacert_model::Rational;
use opacert_outcome::{Exact, Outcome, Verdict};

use crate::figures::{Bracket, Figure, Round, search_figure};

/// A bracket with each δ that was tried, or a search's rounds if they are enough to make a curve.
pub fn course_figure(outcome: &Outcome) -> Option<Figure> {
    let Some(bracket) = outcome.bracket().filter(|_| !outcome.stopped_early) else {
        let rounds = outcome.verification()?.search.iter().flatten().map(|round| Round {
            searcher: round.searcher.clone(),
            seconds: round.seconds.0,
            loss: round.loss.map(|loss| loss.0),
            violation: round.violation.map(|violation| violation.0),
            note: round.note.clone(),
        });
        return search_figure(&rounds.collect::<Vec<_>>());
    };
    let float = |delta: &Exact| Some(delta.0.parse::<Rational>().ok()?.to_f64());
    let trials = bracket.attempts.iter().filter_map(|attempt| {
        let is_settled = attempt.verdict != Verdict::Unknown;
        Some((float(&attempt.delta)?, is_settled.then_some(attempt.verdict == Verdict::Opaque)))
    });
    let drawn = Bracket {
        leaks_at: bracket.leaks_at.as_ref().and_then(float),
        opaque_at: bracket.opaque_at.as_ref().and_then(float),
        always_leaks: bracket.always_leaks,
        trials: trials.collect(),
    };
    Some(drawn.figure())
}
