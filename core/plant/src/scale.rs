//! The sizes of things, so that a search does not depend on units.

use fastrand::Rng;
use opacert_model::{Expr, Graph};
use opacert_numeric::Tape;

use crate::tuning::SLOPE_SAMPLES;

/// The least and the greatest value.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// About how far a value moves from the middle of the ranges to a corner: Σ |∂/∂xᵢ| · radiusᵢ.
/// It is 1 if the value does not move.
pub fn spread(graph: &Graph, value: Expr, ranges: &[(f64, f64)]) -> f64 {
    let slopes = typical_slopes(graph, value, ranges);
    let moves = slopes.iter().zip(ranges).map(|(slope, (low, high))| slope * (high - low) / 2.0);
    Some(moves.sum::<f64>()).filter(|sum| sum.is_normal()).unwrap_or(1.0)
}

/// The mean size of each partial derivative over the ranges.
pub fn typical_slopes(graph: &Graph, value: Expr, ranges: &[(f64, f64)]) -> Vec<f64> {
    let (mut tape, mut rng) = (Tape::new(graph, [value.0]), Rng::with_seed(0));
    let mut means = vec![0.0; ranges.len()];
    for _ in 0..SLOPE_SAMPLES {
        let point: Vec<f64> = ranges.iter().map(|(a, b)| a + rng.f64() * (b - a)).collect();
        let gradient = tape.run(&point).gradient([(0, 1.0)], ranges.len());
        for (mean, slope) in means.iter_mut().zip(gradient).filter(|(_, slope)| slope.is_finite()) {
            *mean += slope.abs() / SLOPE_SAMPLES as f64;
        }
    }
    means
}
