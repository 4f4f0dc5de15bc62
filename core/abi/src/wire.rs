//! The messages between the host and a plugin, encoded with postcard.
//!
//! Postcard knows fields and variants by position, so **every type that crosses is frozen**.
//! The interface grows by new method names, to which an older plugin answers [`Reply::Unsupported`].

use serde::{Deserialize, Serialize};

use crate::{Info, Kind};

/// `()` to [`Description`].
pub const DESCRIBE: &str = "describe";
/// `()` to `Vec<String>`. A plugin that lacks it knows the first formats alone.
pub const FEATURES: &str = "features";
/// `Parameters` to `Expansion`.
pub const EXPAND: &str = "expand";
/// `()` to `String`. The first interface did not have it.
pub const EXAMPLE: &str = "example";
/// `Parameters` to `Option<Approximation>`. A plugin that lacks it is taken at its word.
pub const APPROXIMATION: &str = "approximation";
/// `()` to `Vec<Quantity>`. A plugin that lacks it has none.
pub const QUANTITIES: &str = "quantities";
/// `(Parameters, usize)` to `Expansion`.
pub const REFINE: &str = "refine";
/// `Task` to `()`. It replaces the plugin's session.
pub const START: &str = "start";
/// `Feedback` to `Proposal`.
pub const PROPOSE: &str = "propose";
/// `(Curve, Parameters)` to `Vec<f64>`.
pub const BREAKPOINTS: &str = "breakpoints";
/// `(Milp, Stops, Parameters)` to `Answer`.
pub const SOLVE: &str = "solve";
/// `(String, String)`, a method and its request, to `String`.
pub const EXTEND: &str = "extend";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub kind: Kind,
    pub info: Info,
    /// For a solver plugin, the solver that does the work.
    pub underlying: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply<T> {
    Done(T),
    Refused(String),
    Panicked(String),
    Unsupported,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("plain data always encodes")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|why| format!("an unreadable message ({why})"))
}
