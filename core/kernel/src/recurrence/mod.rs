//! Claims about every step of a linear recurrence, shown in whole numbers with bounded errors.

mod along;
mod always;
mod escapes;
mod laws;
mod limits;
mod matrix;
mod modes;
mod script;

pub use along::along;
pub use always::{MOST_STRIDES, Transient};
pub use escapes::{Multipliers, escapes};
pub use modes::Basis;
pub(crate) use script::reduce;
