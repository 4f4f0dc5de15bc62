//! Searches in floats for a derivation that the kernel accepts, or for an exact counterexample.
//!
//! The search is a tree. Each `node` holds what is `givens` there, and a linear `relaxation`
//! with one column per term, which `atoms` tie to their arguments. A node is closed by the
//! relaxation's multipliers, or else refined and split. Nothing here is trusted.

mod algebra;
mod atoms;
mod attack;
mod choice;
mod fact;
mod flow;
mod givens;
mod listing;
mod monomial;
mod node;
mod number;
mod outcome;
mod premises;
mod recurrence;
mod relaxation;
mod sampling;
mod search;
mod stages;
mod substitute;
mod sweep;
mod threads;
mod tuning;
mod write;

pub use attack::{attack, refute_near};
pub use flow::{Progress, moves_in};
pub use opacert_budget::{Budget, Stop};
pub use outcome::{Outcome, Reason};
pub use search::{decide, decide_from};
pub use threads::most_threads;
