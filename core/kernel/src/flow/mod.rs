//! Claims about every step of a system, shown by carrying sets of states forward in affine
//! arithmetic. All numbers are whole ones times a power of two, and every rounding is outward.

mod cell;
mod condense;
mod curve;
mod form;
mod frame;
mod merger;
mod node;
mod operations;
mod retrace;
mod script;
mod set;
mod span;
mod stepper;
mod symbols;
mod tape;
mod trail;
mod tubes;
mod value;

pub use cell::{Cell, Face, Spare};
pub use form::Form;
pub use retrace::MOST_NARROWED;
pub(crate) use script::reduce;
pub use script::{LONGEST_TRAIL, MOST_STEPS, MOST_SYMBOLS, MOST_TRAILS, number};
pub use set::Set;
pub use span::Span;
pub use stepper::{Moved, Stepper, Unmet};
pub use value::Value;
