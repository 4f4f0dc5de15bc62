//! What the learners share: families of decoys, methods for barriers, and the loop over them.
//!
//! It takes the decoy first and the barrier second. [`decoy`] tunes families of decoys against
//! simulated secret runs; [`invariant`] looks for a barrier around the pairs that a decoy reaches,
//! with [`maximiser`] to find where a guess fails; [`search`] orders the work. Where no causal decoy
//! will do, [`hindsight`] puts other problems to the same methods.

#![forbid(unsafe_code)]

mod algebra;
mod checks;
mod covers;
mod cut;
mod decoy;
mod hindsight;
mod invariant;
mod maximiser;
mod meter;
mod numbers;
mod offer;
mod plant;
mod region;
mod runs;
mod search;
mod session;
mod solution;
mod subproblem;
mod synthesis;
mod toolbox;
mod tuning;

pub use algebra::{differences, range_of, rewrite, rewrite_all, rewrite_condition, tape};
pub use checks::{Check, Checks};
pub use covers::covers;
pub use decoy::{Correction, Cost, Decoy, DecoyFamily, FAMILIES, Member, clamped, members_of};
pub use invariant::Polyhedra;
pub use meter::Meter;
pub use numbers::power_of_ten_below;
pub use plant::PlantPair;
pub use runs::Runner;
pub use search::Assignment;
pub use session::{start, start_with};
pub use solution::{Call, Solution};
pub use subproblem::Subproblem;
pub use toolbox::{BarrierFinder, Failure, Refutation, Toolbox};
