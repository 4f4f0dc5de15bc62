//! Maximises formulas over a set, in floats.
//!
//! The set and the formulas fall into smooth pieces, which are searched best first, each by a
//! sequence of linear programs. The answer is the true maximum where the pieces are few and affine,
//! and otherwise the best of several local ones.

mod branch;
mod climb;
mod domain;
mod linearise;
mod search;

pub use self::climb::Peak;
pub use self::domain::{Domain, Fact, Objective};
pub use self::linearise::Formulas;
pub use self::search::Maximiser;
