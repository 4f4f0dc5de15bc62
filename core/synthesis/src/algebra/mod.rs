//! Exact manipulation of formulas.

mod build;
mod form;
mod solve;
mod tidy;

pub use build::{at_least, at_most, choose_all, implies, is_below, plus, total};
pub use form::{
    convex_pieces, copy_all, copy_condition, differences, extremes_of, range_of, rewrite,
    rewrite_all, rewrite_condition, shorten, tape,
};
pub use solve::{constant_slope, gain, slope_in};
pub use tidy::Tidier;
