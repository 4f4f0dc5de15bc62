//! Floating-point views of a model, for searches. No verdict rests on anything here.

mod combinations;
mod conditions;
pub mod decimal;
mod function;
mod region;
mod sampler;
mod tape;

pub use combinations::combinations;
pub use conditions::{Bound, listed_values, threshold};
pub use function::Smooth;
pub use opacert_model::conjuncts;
pub use region::{Constraint, Region};
pub use sampler::Sampler;
pub use tape::Tape;
