//! How the program ends.

use std::{env, fmt::Display, os::unix::process::parent_id, panic, process};

pub use opacert_engine::Error;
pub use opacert_outcome::Status;
use rustix::process::{Signal, set_parent_process_death_signal};

use crate::console;

const INTERNAL_ERROR: u8 = 4;
/// The id of the process that started this one, if that wants no run to outlive it.
const PARENT_VARIABLE: &str = "OPACERT_PARENT";

pub fn bad_input(message: impl Display) -> Error {
    Error::Input(message.to_string())
}

/// Prints the failure, if it is one, and gives the exit code.
pub fn code(result: Result<Status, Error>) -> u8 {
    let (message, code) = match result {
        Ok(status) => return status as u8,
        Err(Error::Input(message)) => (message, 2),
        Err(Error::Undecided(message)) => (message, Status::Unknown as u8),
        Err(Error::Internal(message)) => (internal(message), INTERNAL_ERROR),
    };
    console::diagnostic("error", &message);
    code
}

/// A panic on any thread ends the program, so that it can never be mistaken for an answer.
pub fn on_panic() {
    panic::set_hook(Box::new(|panic| {
        console::plain_error(&internal(panic));
        process::exit(INTERNAL_ERROR.into());
    }));
}

/// Has the death of the parent end the run as SIGTERM does, if the parent asked for that.
pub fn with_parent() {
    if env::var(PARENT_VARIABLE).is_ok_and(|id| id == parent_id().to_string()) {
        // The only error is a signal that does not exist.
        let _ = set_parent_process_death_signal(Some(Signal::TERM));
    }
}

fn internal(cause: impl Display) -> String {
    format!("internal error: {cause}\nThis is a bug in opacert, and says nothing about the system.")
}
