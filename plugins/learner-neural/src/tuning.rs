//! The learner's tolerances. They only steer the search: the prover judges every candidate with none.

/// A conclusion counts as broken if a scaled comparison fails by more than this. Many hold with
/// no room at all, so that rounding alone makes them fail by a little.
pub const HAZARD_TOLERANCE: f64 = 1e-9;
/// The same for burn, which works in single precision.
pub const SINGLE_TOLERANCE: f64 = 1e-5;
/// On burn, the argument of a root or a logarithm is at least this.
pub const TINY: f64 = 1e-12;
/// The room that a strict comparison is asked for, so that its border counts as a failure.
pub const STRICTNESS: f64 = 1e-7;
/// How far inside a strict bound a clamp ends, as a share of the variable's leeway.
pub const INSET: f64 = 1e-3;

// Equilibria and regulators, in units of leeway.

/// Added to the diagonal of Newton's normal equations, which may be singular.
pub const DAMPING: f64 = 1e-9;
/// A Newton step or a gain below this is as good as none.
pub const NEGLIGIBLE: f64 = 1e-6;
/// The Riccati iteration ends once the gain changes by less than this share.
pub const SETTLED_GAIN: f64 = 1e-4;

// Adam, on either backend: the decays β₁ and β₂ of its two means, and the ε beside the root.

pub const FIRST_DECAY: f64 = 0.9;
pub const SECOND_DECAY: f64 = 0.999;
pub const EPSILON: f64 = 1e-6;
