//! The `adaptive` strategy: long pieces where a function is straight, short ones where it bends.
//!
//! Making each piece as long as the error allows gives the fewest pieces for a convex or concave
//! function. The error is then lowered for as long as that number of pieces suffices.

use opacert_abi::{Curve, Info, Parameters, Plugin, Pwl, Result};

/// A piece's length is found to within this share of itself.
const LENGTH_PRECISION: f64 = 1e-3;
/// The search for the least error ends once it is bracketed within this factor.
const ERROR_PRECISION: f64 = 1.02;
/// The gap falls with the square of the length, so saving one piece of two changes it about fourfold.
const MOST_GAIN: f64 = 4.0;

pub struct Adaptive;

opacert_abi::built_in!(pwl: Adaptive);

impl Plugin for Adaptive {
    fn info(&self) -> Info {
        Curve::with_accuracy_settings(Info::new(
            "adaptive",
            env!("CARGO_PKG_VERSION"),
            "The fewest pieces for a given error",
        ))
    }
}

impl Pwl for Adaptive {
    fn breakpoints(&self, curve: &Curve, settings: &Parameters) -> Result<Vec<f64>> {
        let (error, most) = curve.accuracy(settings)?;
        let (whole, whole_gap) =
            (vec![curve.low, curve.high], curve.chord_gap(curve.low, curve.high));
        Ok(match longest_pieces(curve, error, most) {
            Some(points) => tighten(curve, points.len() - 1, (error / MOST_GAIN, error), points),
            None if whole_gap.is_finite() => tighten(curve, most, (error, whole_gap), whole),
            None => whole,
        })
    }
}

/// Bisects between an error that is too small for `most` pieces and the one that `best` meets.
fn tighten(
    curve: &Curve,
    most: usize,
    (mut too_small, mut met): (f64, f64),
    mut best: Vec<f64>,
) -> Vec<f64> {
    while met > too_small * ERROR_PRECISION {
        let error = too_small.sqrt() * met.sqrt();
        match longest_pieces(curve, error, most) {
            Some(points) => (met, best) = (error, points),
            None => too_small = error,
        }
    }
    best
}

/// `None` if more than `most` pieces are needed.
fn longest_pieces(curve: &Curve, error: f64, most: usize) -> Option<Vec<f64>> {
    let mut points = vec![curve.low];
    while let Some(&start) = points.last().filter(|&&last| last < curve.high) {
        if points.len() > most {
            return None;
        }
        points.push(farthest_end(curve, start, error)?);
    }
    Some(points)
}

fn farthest_end(curve: &Curve, start: f64, error: f64) -> Option<f64> {
    let (mut near, mut far) = (start, curve.high);
    if curve.chord_gap(start, far) <= error {
        return Some(far);
    }
    while far - near > LENGTH_PRECISION * (near - start) && near.next_up() < far {
        let middle = near.midpoint(far);
        if curve.chord_gap(start, middle) <= error { near = middle } else { far = middle }
    }
    (near > start).then_some(near)
}
