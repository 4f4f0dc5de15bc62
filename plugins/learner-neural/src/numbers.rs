//! Short decimals, random draws, and the tolerances of the learner's own float checks.

use fastrand::Rng;
use opacert_model::Rational;

/// A point counts as inside a premise unless a scaled comparison fails by more than this.
pub const PREMISE_TOLERANCE: f64 = 1e-12;
/// A conclusion counts as broken if a scaled comparison fails by more than this. Many hold with
/// no room at all, so that rounding alone makes them fail by a little.
pub const HAZARD_TOLERANCE: f64 = 1e-9;
/// The room that a strict comparison is asked for, so that its border counts as a failure.
pub const STRICTNESS: f64 = 1e-7;

/// `value` with so many significant digits; zero if it is not finite.
pub fn significant(value: f64, digits: usize) -> Rational {
    Rational::from_f64_rounded(value, digits).unwrap_or_default()
}

/// `value` with so many decimal places, which may be negative; zero if it is not finite.
pub fn decimals(value: f64, places: i32) -> Rational {
    let units = Rational::from_f64((value * 10f64.powi(places)).round()).unwrap_or_default();
    units * Rational::from(10).pow(-places as isize)
}

/// A short decimal that is within half a percent of `scale` of `value`.
pub fn near(value: f64, scale: f64) -> Rational {
    decimals(value, 2 - scale.log10().floor().clamp(-300.0, 300.0) as i32)
}

/// Uniform between −1 and 1.
pub fn signed(rng: &mut Rng) -> f64 {
    2.0 * rng.f64() - 1.0
}

/// Bell-shaped with variance 1. A sum of uniform draws is the same on every machine.
pub fn bell(rng: &mut Rng) -> f64 {
    signed(rng) + signed(rng) + signed(rng)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// The least and the greatest value.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// The position and the value of the first greatest value.
pub fn greatest(values: impl IntoIterator<Item = f64>) -> Option<(usize, f64)> {
    values.into_iter().enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// # Panics
/// If there are no items.
pub fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_follows_the_scale_and_not_the_size() {
        assert_eq!(near(1_000.123_456, 0.5).to_string(), "1000.123");
        assert_eq!(near(123_456.0, 50_000.0).to_string(), "123500");
        assert_eq!(decimals(-0.0004, 3), Rational::ZERO);
        assert_eq!(decimals(f64::NAN, 3), Rational::ZERO);
    }
}
