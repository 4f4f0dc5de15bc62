//! Why there is no answer. `unknown` and `invalid` are answers, not errors.

/// Each message is complete, and fit to show to a user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The user can mend it by changing a file, a setting or the installation.
    #[error("{0}")]
    Input(String),
    /// It is not known whether the problem is well formed, or it could not be loaded in time.
    #[error("{0}")]
    Undecided(String),
    /// A bug, such as a violation that replays exactly against an accepted proof.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn own_proof_rejected(why: opacert_kernel::Rejection) -> Self {
        Self::Internal(format!("the kernel rejected the prover's proof: {why}"))
    }
}

impl From<opacert_host::Error> for Error {
    fn from(error: opacert_host::Error) -> Self {
        match error {
            opacert_host::Error::BadRequest { .. } => Self::Internal(error.to_string()),
            _ if error.is_bad_input() => Self::Input(error.to_string()),
            _ => Self::Undecided(error.to_string()),
        }
    }
}
