//! Shows what the engine is doing: one moving line on a terminal, plain lines elsewhere.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use opacert_engine::{Event, Round};

use crate::{
    console::{self, STATUS_LINE},
    text::rounded,
};

/// A log gets at most one line from each searcher in this time.
const LOG_INTERVAL: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct Progress {
    last_logged: Mutex<HashMap<String, Instant>>,
}

impl Progress {
    pub fn show(&self, event: Event) {
        match event {
            Event::Warning(message) => console::warn(message),
            Event::Stage(stage) => on_terminal(stage.to_owned()),
            Event::Round(round) if !STATUS_LINE.is_hidden() => on_terminal(describe(round)),
            Event::Round(round) => {
                let mut last = self.last_logged.lock().unwrap_or_else(PoisonError::into_inner);
                if last.get(&round.searcher).is_none_or(|time| time.elapsed() >= LOG_INTERVAL) {
                    last.insert(round.searcher.clone(), Instant::now());
                    console::log(&format!("[{:5.1} s] {}", round.seconds, describe(round)));
                }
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

fn describe(round: &Round) -> String {
    let mut parts = vec![format!("{}: round {}", round.searcher, round.number)];
    parts.extend(round.loss.map(|loss| format!("loss {}", rounded(loss, 3))));
    parts.extend(round.worst.map(|(obligation, amount)| {
        format!("worst violation {} ({obligation})", rounded(amount, 3))
    }));
    parts.extend(Some(round.note.clone()).filter(|note| !note.is_empty()));
    parts.join(", ")
}
