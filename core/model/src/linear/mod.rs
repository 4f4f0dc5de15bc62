//! Linear plants, and claims about all the steps of their runs.

mod affine;
mod recurrence;
mod system;

pub use recurrence::{Claim, Limit, Recurrence, Vector};
pub use system::{LinearSystem, NotLinear};
