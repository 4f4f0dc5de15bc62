//! The learner's tolerances. They only steer the search: the prover judges every candidate with none.

/// A conclusion counts as broken if a scaled comparison fails by more than this. Many hold with
/// no room at all, so that rounding alone makes them fail by a little.
pub const HAZARD_TOLERANCE: f64 = 1e-9;
/// The same for burn, which works in single precision.
pub const SINGLE_TOLERANCE: f64 = 1e-5;
/// On burn, the argument of a root or a logarithm is at least this.
pub const TINY: f64 = 1e-12;
/// The room that a strict comparison is asked for, so that its border just counts as a failure.
pub const STRICTNESS: f64 = 1.5 * HAZARD_TOLERANCE;
/// How far inside a strict bound a clamp ends, as a share of the bound's scale.
pub const INSET: f64 = 1e-4;
/// The decimal places of the weights of p and q.
pub const DECIMALS: i32 = 3;

// Adam, on either backend: the decays β₁ and β₂ of its two means, and the ε beside the root.

pub const FIRST_DECAY: f64 = 0.9;
pub const SECOND_DECAY: f64 = 0.999;
pub const EPSILON: f64 = 1e-6;
