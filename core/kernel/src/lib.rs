//! Replays proofs in rational arithmetic. `docs/proofs.md` has the format and why each rule is sound.
//!
//! [`replay`] derives the obligations itself, from the problem and the evidence. A proof only
//! chooses which rules to apply, so a wrong one is rejected, whoever wrote it.

#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic, clippy::float_cmp, clippy::cast_precision_loss)]

mod construct;
mod digest;
mod fault;
pub mod flow;
mod linear;
mod lower;
mod proof;
mod reader;
pub mod recurrence;
pub mod rules;
mod scope;
mod steps;
mod table;
mod term;

pub use fault::{Fault, Rejection};
pub use linear::{Inequality, Linear};
pub use lower::{Sums, lower};
pub use proof::{Accepted, Derivation, Proof, replay, replay_on, replay_query, replay_query_on};
pub use table::{Formula, Shape, Statement, Table};
pub use term::Term;
