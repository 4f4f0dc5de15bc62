//! Random draws, and small sums over vectors.

use fastrand::Rng;

/// Bell-shaped with variance 1. A sum of uniform draws is the same on every machine.
pub fn bell(rng: &mut Rng) -> f64 {
    2.0 * (rng.f64() + rng.f64() + rng.f64()) - 3.0
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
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
