//! One function per rule, named as in the format. Each returns what follows from its premises.
//!
//! They are public so that a prover can learn what a step will yield.

mod algebra;
mod curve;
mod define;
mod logic;
mod maximum;
mod rewrite;
mod sum;
mod unbounded;

pub use algebra::{multiple, product, square};
pub(crate) use algebra::{of_modest_size, times};
pub use curve::{Curve, Line, Side, parabola, range, secant, slope, tangent};
pub use define::{define, reflect, whole};
pub use logic::{part, resolve};
pub use maximum::{chord, unfold};
pub use rewrite::{Substitution, equate};
pub use sum::{Cleared, sum};
pub use unbounded::{limit, rise};

use opacert_model::Rational;

use crate::{Fault, Inequality, Linear};

/// A lower bound on `least` and an upper bound on `most`.
fn ends(
    least: &Linear,
    most: &Linear,
    [lower, upper]: [&Inequality; 2],
) -> Result<(Rational, Rational), Fault> {
    let ends = lower.lower_bound_on(least).zip(upper.lower_bound_on(&most.negated()));
    ends.map(|(lower, upper)| (lower, -upper)).ok_or(Fault::NotABound)
}

/// The value that `value ≥ 0` and `−value ≥ 0` show to be zero.
fn zero([a, b]: [&Inequality; 2]) -> Result<&Linear, Fault> {
    (a.value == b.value.negated()).then_some(&a.value).ok_or(Fault::NotAnEquality)
}
