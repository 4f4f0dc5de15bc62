//! Every tolerance of this crate. None of them can turn a violation into a proof: each demands
//! more of a solver, or only steers the search.
//!
//! Violations are measured as a share of the largest value that the compared term can take, so
//! none of these depends on the problem's units.

/// A bound has room to spare if it is this far below zero. Solvers work to within 1e-6.
pub const ROOM: f64 = 5e-6;

/// A solver may stop once its bound is this low.
pub const CUTOFF: f64 = -2.0 * ROOM;

/// A solver may stop at a violation this large, since rounding will not undo it.
pub const CLEAR_VIOLATION: f64 = 1e-2;

/// Two answers disagree if one's point beats the other's bound by this much.
pub const DISPUTE: f64 = 1e-4;

/// A point that misses a row by more than this is no evidence against another solver.
pub const FEASIBLE: f64 = 1e-5;

/// Smaller coefficients, relative to their row's largest, move into the row's bounds. Solvers
/// give false bounds when a row keeps one that is near their own tolerance.
pub const TINY: f64 = 1e-5;

/// Readers of MPS and LP files drop smaller coefficients, with no regard for the row's bounds.
pub const UNREAD: f64 = 2e-9;

/// An envelope that misses its function by less than this share of its range is not refined.
pub const CLOSE_ENOUGH: f64 = 1e-6;

/// Larger bounds on a term count as missing, and those below its reciprocal are rounded.
pub const HUGE: f64 = 1e100;

/// The bits to which functions are enclosed and long numbers are rounded outward.
pub const BITS: usize = 56;
