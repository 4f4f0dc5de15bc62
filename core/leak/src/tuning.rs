//! The search's tolerances and prices, most as shares of the range of whatever they measure. They
//! decide what is put to the prover, never what is true.

/// A constraint that fails by no more than this counts as met.
pub const ROUNDING: f64 = 1e-7;
/// How far inside a strict bound a run must keep.
pub const INSET: f64 = 1e-6;
/// A run whose best decoy is within this of δ may leak or not: only the prover can tell.
pub const TIE: f64 = 1e-5;
/// An improvement below this is not worth another linear program.
pub const GAIN: f64 = 1e-7;
/// The price of leaving a set, against 1 for distance.
pub const WALL_PRICE: f64 = 1e3;
/// The price of a constraint that can always be met.
pub const FIRM_PRICE: f64 = 1e5;
/// The price of being further off than δ, for a decoy that is after something else.
pub const STRAY_PRICE: f64 = 50.0;
/// What stands in for a precision of zero on one output, relative to the others.
pub const EXACT_OUTPUT: f64 = 1e-3;

// When a local search ends.

/// A climb goes on while it gains this share of the hardness.
pub const CLIMB_GAIN: f64 = 1e-3;
/// Steering ends at a round that gains less than this share of the cost.
pub const STEERING_GAIN: f64 = 1e-4;
/// It also ends once its trust region has shrunk to this.
pub const SMALLEST_RADIUS: f64 = 1e-5;

// The interior-point method.

/// The mean product of slack and multiplier, and the share of the first residuals, at the end.
pub const CONVERGED: f64 = 1e-10;
/// A row that is broken by less than this is charged nothing.
pub const ROW_NOISE: f64 = 1e-8;
/// Keeps a control that nothing depends on where it is.
pub const DAMPING: f64 = 1e-10;
/// A pivot is not trusted below this share of what it was before elimination.
pub const CANCELLATION: f64 = 1e-14;
