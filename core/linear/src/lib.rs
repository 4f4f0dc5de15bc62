//! Linear plants in floats. No proof rests on anything here.
//!
//! Where no run reaches a wall, copying the inputs is the best that a decoy can do, so
//!
//! ```text
//! threshold = max over secret starts x of min over non-secret starts x̂ of sup over k of |C Aᵏ (x − x̂)|
//! ```
//!
//! [`Threshold`] finds that, and evidence on either side of it. [`Modes`] and [`Decoys`] are what the
//! kernel needs to be told to check such evidence. Where walls bind, [`Blending`] looks for a decoy that
//! keeps clear of them. `docs/linear-learner.md` has the methods.

#![forbid(unsafe_code)]

mod blend;
mod breach;
mod decoys;
mod envelope;
mod game;
mod groups;
mod modes;
mod observer;
mod policy;
mod response;
mod sparse;
mod starts;
mod threshold;
mod tuning;
mod unsuited;
mod witness;

pub use blend::{Blending, Progress};
pub use breach::first_breach;
pub use decoys::{Decoy, Decoys};
pub use envelope::Envelope;
pub use modes::{Modes, growing_modes};
pub use threshold::{Options, Threshold};
pub use unsuited::Unsuited;
