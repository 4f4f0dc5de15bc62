//! Reads and writes feed-forward networks as ONNX.
//!
//! A file that is read means its operators in real arithmetic, on the exact values of its weights.
//! A verdict about a plant with such a network trusts the reader, and `problem.toml` as solved
//! shows what it read.

#![forbid(unsafe_code)]

mod certificate;
mod proto;
mod read;
mod write;

pub use certificate::{Imported, Role, assemble};
pub use read::{read_in_folder, read_network, read_network_at};
pub use write::{Exported, Float, write_network};

/// Why a network cannot be read or written, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Each context comes before its cause, and a colon.
impl From<anyhow::Error> for Error {
    fn from(why: anyhow::Error) -> Self {
        Self(format!("{why:#}"))
    }
}
