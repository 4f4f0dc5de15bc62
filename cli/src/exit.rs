//! How the program ends.

use std::{fmt::Display, panic, process};

use crate::console;

const INTERNAL_ERROR: u8 = 4;

/// The exit code of a command that has an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Opaque, valid, or simply done.
    Yes = 0,
    /// Not opaque, or invalid.
    No = 1,
    Unknown = 3,
}

/// Why a command has no answer. The message goes to standard error.
#[derive(Debug)]
pub enum Failure {
    /// The user can mend it by changing a file, a flag or the installation.
    Input(String),
    /// Something could not be decided or finished in time.
    Undecided(String),
    Internal(String),
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }
}

impl From<opacert_host::Error> for Failure {
    fn from(error: opacert_host::Error) -> Self {
        opacert_engine::Error::from(error).into()
    }
}

impl From<opacert_engine::Error> for Failure {
    fn from(error: opacert_engine::Error) -> Self {
        use opacert_engine::Error;
        match error {
            Error::Input(message) => Self::Input(message),
            Error::Undecided(message) => Self::Undecided(message),
            Error::Internal(message) => Self::Internal(message),
        }
    }
}

/// Prints the failure, if it is one, and gives the exit code.
pub fn code(result: Result<Status, Failure>) -> u8 {
    let (message, code) = match result {
        Ok(status) => return status as u8,
        Err(Failure::Input(message)) => (message, 2),
        Err(Failure::Undecided(message)) => (message, Status::Unknown as u8),
        Err(Failure::Internal(message)) => (internal(message), INTERNAL_ERROR),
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

fn internal(cause: impl Display) -> String {
    format!("internal error: {cause}\nThis is a bug in opacert, and says nothing about the system.")
}
