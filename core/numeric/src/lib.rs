//! Floating-point views of a model, for searches. No verdict rests on anything here.

mod affine;
mod function;
mod pieces;
mod sampler;
mod tape;

pub use affine::Affine;
pub use function::Smooth;
pub use pieces::{Constraint, conjuncts, pieces};
pub use sampler::Sampler;
pub use tape::Tape;
