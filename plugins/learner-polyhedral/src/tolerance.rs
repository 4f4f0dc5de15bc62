//! The learner's tolerances, each a share of the range of the quantity that it applies to.
//!
//! They only steer the search: the prover judges every candidate with none.

/// A difference up to this is rounding noise.
pub const NOISE: f64 = 1e-8;
/// The same for a vertex of a linear program.
pub const VERTEX: f64 = 1e-11;
/// How far a strict comparison is kept from equality in a linear program.
pub const STRICT: f64 = 1e-6;
