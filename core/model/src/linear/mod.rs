//! Linear plants, and claims about all the steps of their runs.

mod affine;
mod breach;
mod recurrence;
mod system;

pub use breach::Corner;
pub use recurrence::{Claim, Limit, Recurrence, Vector};
pub use system::{LinearSystem, NotLinear};
