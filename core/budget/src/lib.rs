//! When work must stop, and how much of it may be done.
//!
//! A [`Stop`] is on the clock, and is the user's. Shares of work are counted and never clocked, so
//! that a result on one thread depends on the seed alone unless time runs out.

#![forbid(unsafe_code)]

mod budget;
mod meter;
mod stop;

pub use budget::Budget;
pub use meter::{Meter, charge};
pub use stop::Stop;
