//! Shows what the engine is doing: one moving line on a terminal, plain lines elsewhere.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use opacert_engine::{Event, Round};
use opacert_model::Obligation;
use opacert_outcome::words::rounded;

use crate::console::{self, STATUS_LINE};

/// A log gets at most one line from each searcher in this time.
const LOG_INTERVAL: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(120);

/// `started` is the command's start, since it may hold several searches.
pub fn watcher(started: Instant) -> impl Fn(Event) + Send + Sync {
    let last_shown = Mutex::new(HashMap::<String, Instant>::new());
    let is_due = move |round: &Round| {
        let mut last = last_shown.lock().unwrap_or_else(PoisonError::into_inner);
        let due = last.get(&round.searcher).is_none_or(|time| time.elapsed() >= LOG_INTERVAL);
        last.extend(due.then(|| (round.searcher.clone(), Instant::now())));
        due
    };
    move |event| match event {
        Event::Warning(message) => console::warn(message),
        Event::Stage(stage) => on_terminal(stage.to_owned()),
        Event::Round(round, number, worst) if STATUS_LINE.is_hidden() && is_due(round) => {
            let seconds = started.elapsed().as_secs_f64();
            console::log(&format!("[{seconds:5.1} s] {}", describe(round, number, worst)));
        }
        // A learner's loss says more than the other searchers' counts, so they seldom replace it.
        Event::Round(round, number, worst) => {
            if !STATUS_LINE.is_hidden() && (round.loss.is_some() || is_due(round)) {
                on_terminal(describe(round, number, worst));
            }
        }
    }
}

fn on_terminal(message: String) {
    if !STATUS_LINE.is_hidden() && STATUS_LINE.message().is_empty() {
        STATUS_LINE.enable_steady_tick(TICK);
    }
    STATUS_LINE.set_message(message);
}

fn describe(round: &Round, number: usize, worst: Option<Obligation>) -> String {
    let mut parts = vec![format!("{}: round {number}", round.searcher)];
    parts.extend(round.loss.map(|loss| format!("loss {}", rounded(loss.0, 3))));
    parts.extend(worst.zip(round.violation).map(|(obligation, amount)| {
        format!("worst violation {} ({obligation})", rounded(amount.0, 3))
    }));
    parts.extend(Some(round.note.clone()).filter(|note| !note.is_empty()));
    parts.join(", ")
}
