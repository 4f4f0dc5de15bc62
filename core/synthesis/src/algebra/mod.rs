//! Exact manipulation of formulas.

mod form;
mod solve;
mod table;
mod tidy;

pub use form::{
    convex_pieces, differences, extremes_of, range_of, rewrite, rewrite_all, rewrite_condition,
    shorten, tape,
};
pub use solve::slope_in;
pub use table::lookup;
pub use tidy::Tidier;
