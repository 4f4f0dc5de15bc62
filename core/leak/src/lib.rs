//! Searches for a witness: a secret run that no decoy can imitate.
//!
//! The search plays a game in floats. The decoy answers a secret run as closely as it can, and the
//! prices of that answer tell the secret run how to become harder to follow. A run that seems to
//! win is shortened, rounded and handed to the prover, so no verdict rests on anything here.

#![forbid(unsafe_code)]

mod choices;
mod cloud;
mod context;
mod decoy;
mod episode;
mod exact;
mod explain;
mod explain_finite;
mod explain_linear;
mod following;
mod imitator;
mod reached;
mod rounding;
mod run;
mod search;
mod secret;
mod simplify;
mod stagewise;
mod steer;
mod system;
mod trial;
mod tuning;

pub use exact::as_secret_run;
pub use explain::{Explanation, explain};
pub use following::{Following, curved_terms};
pub use imitator::{Imitation, Imitator};
pub use opacert_plant::Trace;
pub use search::{Progress, WitnessSearch};
pub use trial::Leak;
