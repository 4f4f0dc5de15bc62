//! The learner's tolerances. Unless it says otherwise, each is a share of the range of what it
//! applies to.
//!
//! They only steer the search: the prover judges every candidate with none.

/// A difference up to this is rounding noise.
pub const NOISE: f64 = 1e-8;
/// The same for a vertex of a linear program.
pub const VERTEX: f64 = 1e-11;
/// How far a strict comparison is kept from equality in a linear program.
pub const STRICT: f64 = 1e-6;

// Maximising.

/// Slopes of roots and logarithms are taken no nearer to zero than this.
pub const NEAR_ZERO: f64 = 1e-10;
/// A curved side counts as met when it is broken by at most this share of its span.
pub const CURVED_SLACK: f64 = 1e-5;

// Tuning a decoy's parameters.

/// The step h of a forward difference, (g(p + h) − g(p)) / h.
pub const DIFFERENCE: f64 = 1e-5;
/// Tuning ends once its trust region has shrunk to this.
pub const SMALLEST_REACH: f64 = 1e-5;
/// How far inside a piece of the cover a dodge aims, as a share of its range.
pub const DODGE_DEPTH: f64 = 2e-5;

// Invariants.

/// Whatever has moved less than this along the runs is taken to have moved this far.
pub const LEAST_SPREAD: f64 = 1e-5;
/// A decoy whose offset is at most this has caught up.
pub const CAUGHT_UP: f64 = 1e-12;
/// A coordinate that is this near to being tied would make the fit of the others unsteady.
pub const WELL_APART: f64 = 1e-5;
/// A tie must survive a step from points that were moved about this far.
pub const NUDGE: f64 = 1e-3;
/// The least depth of the cut, in spreads of the coordinates.
pub const LEAST_DEPTH: f64 = 1e-3;
/// The room that a row leaves a curved set of starts, as a share of its spread.
pub const CURVED_START: f64 = 2e-3;
/// The relative error of a mode's direction, once its numbers are short.
pub const MODE_ERROR: f64 = 1e-4;
/// The QR iteration for eigenvalues takes an entry below this share for zero.
pub const SCHUR_TOLERANCE: f64 = 1e-14;
/// An eigenvalue whose imaginary part is below this counts as real.
pub const NEARLY_REAL: f64 = 1e-6;
/// The shift ε that makes a singular matrix solvable for inverse iteration.
pub const INVERSE_SHIFT: f64 = 1e-11;
