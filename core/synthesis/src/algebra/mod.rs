//! Exact manipulation of formulas and of linear equations.

mod form;
mod kernel;
mod solve;
mod table;

pub use form::{
    convex_pieces, extremes_of, range_of, rewrite, rewrite_all, rewrite_condition, shorten, tape,
};
pub use kernel::{Equations, Vector};
pub use solve::slope_in;
pub use table::lookup;
