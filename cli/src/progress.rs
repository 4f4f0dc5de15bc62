//! Shows what the engine is doing: one moving line on a terminal, plain lines elsewhere.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use opacert_engine::{Event, Round};
use opacert_outcome::words::rounded;

use crate::console::{self, STATUS_LINE};

/// A log gets at most one line from each searcher in this time.
const LOG_INTERVAL: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(120);

pub struct Progress {
    /// Of the command, which may hold several searches.
    started: Instant,
    last_shown: Mutex<HashMap<String, Instant>>,
}

impl Progress {
    pub fn since(started: Instant) -> Self {
        Self { started, last_shown: Mutex::default() }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Warning(message) => console::warn(message),
            Event::Stage(stage) => on_terminal(stage.to_owned()),
            Event::Round(round) if STATUS_LINE.is_hidden() => {
                if self.is_due(&round.searcher) {
                    let seconds = self.started.elapsed().as_secs_f64();
                    console::log(&format!("[{seconds:5.1} s] {}", describe(round)));
                }
            }
            // A learner's loss says more than the other searchers' counts, so they seldom replace it.
            Event::Round(round) => {
                if round.loss.is_some() || self.is_due(&round.searcher) {
                    on_terminal(describe(round));
                }
            }
        }
    }

    fn is_due(&self, searcher: &str) -> bool {
        let mut last = self.last_shown.lock().unwrap_or_else(PoisonError::into_inner);
        let due = last.get(searcher).is_none_or(|time| time.elapsed() >= LOG_INTERVAL);
        if due {
            last.insert(searcher.into(), Instant::now());
        }
        due
    }
}

fn on_terminal(message: String) {
    if !STATUS_LINE.is_hidden() && STATUS_LINE.message().is_empty() {
        STATUS_LINE.enable_steady_tick(TICK);
    }
    STATUS_LINE.set_message(message);
}

fn describe(round: &Round) -> String {
    let mut parts = vec![format!("{}: round {}", round.searcher, round.number)];
    parts.extend(round.loss.map(|loss| format!("loss {}", rounded(loss, 3))));
    parts.extend(round.worst.map(|(obligation, amount)| {
        format!("worst violation {} ({obligation})", rounded(amount, 3))
    }));
    parts.extend(Some(round.note.clone()).filter(|note| !note.is_empty()));
    parts.join(", ")
}
