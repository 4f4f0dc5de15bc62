//! The sizes of things, so that a search does not depend on units.

use fastrand::Rng;
use opacert_model::{Expr, Graph};
use opacert_numeric::Tape;

use crate::tuning::SCALE_SAMPLES;

/// The least and the greatest value.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// Of the values that are finite, or zero if none is.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// Points all over the ranges, which are the same at each call.
pub fn scattered(ranges: &[(f64, f64)], count: usize) -> Vec<Vec<f64>> {
    let mut rng = Rng::with_seed(0);
    (0..count).map(|_| ranges.iter().map(|(a, b)| a + rng.f64() * (b - a)).collect()).collect()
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
    let (mut tape, mut means) = (Tape::new(graph, [value.0]), vec![0.0; ranges.len()]);
    for point in scattered(ranges, SCALE_SAMPLES) {
        let gradient = tape.run(&point).gradient([(0, 1.0)], ranges.len());
        for (mean, slope) in means.iter_mut().zip(gradient).filter(|(_, slope)| slope.is_finite()) {
            *mean += slope.abs() / SCALE_SAMPLES as f64;
        }
    }
    means
}
