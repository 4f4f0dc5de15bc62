//! Errors that are too small for floats to show.
//!
//! A wall that a run touches, a magnifying output or an unstable mode can still turn on one. So a state
//! has no error only if [its formula](super::formulas) shows that. Otherwise it is given one that floats do show.

use fastrand::Rng;
use opacert_model::{Expr, Graph, Interval, PRECISION, Rational};
use opacert_plant::enclosures;

/// Along a run, where rounding adds up, a difference below this share of a value's size is a float's own.
pub const RUN_NOISE: f64 = 1e-12;
/// From the first to the second of so many points are taken exactly, in about so many operations.
const POINTS: (usize, usize) = (4, 32);
const OPERATIONS: usize = 20_000;

/// The same values as the model has them, and as the reference does.
pub type Values<'a> = [(&'a Graph, &'a [Expr]); 2];

/// The model's values less the reference's. `None` if one is undefined.
pub fn differences(values: Values, point: &[Rational]) -> Option<Vec<Interval>> {
    let [coarse, fine] = values.map(|(graph, it)| enclosures(graph, it, point, 2 * PRECISION));
    Some(coarse?.iter().zip(fine?).map(|(a, b)| a.plus(&b.negated())).collect())
}

/// An error that shows beside the noise of two values of that size, or at zero beside that width.
pub fn visible_beside(size: f64, width: f64) -> f64 {
    4.0 * RUN_NOISE * [size, width].into_iter().find(|it| *it > 0.0).unwrap_or(1.0)
}

/// For each value whose `measured` error is not `visible`, one that is and that covers it. It is zero
/// for the others, and for those that have no error at any of some points that `draw` gives.
pub fn stand_ins(
    values: Values,
    [measured, visible]: [&[f64]; 2],
    mut draw: impl FnMut(&mut Rng) -> Option<Vec<Rational>>,
) -> Vec<f64> {
    let places = Vec::from_iter((0..measured.len()).filter(|it| measured[*it] < visible[*it]));
    let [coarse, fine] = values.map(|(_, all)| Vec::from_iter(places.iter().map(|it| all[*it])));
    let size = values[1].0.reachable(fine.iter().map(|it| it.0)).len();
    let count = (OPERATIONS / size.max(1)).clamp(POINTS.0, POINTS.1);
    let values = [(values[0].0, &coarse[..]), (values[1].0, &fine[..])];

    let (mut errors, mut rng) = (vec![0.0_f64; measured.len()], Rng::with_seed(0));
    for &place in places.iter().filter(|it| measured[**it] > 0.0) {
        errors[place] = visible[place];
    }
    for point in (0..count).filter_map(|_| draw(&mut rng)) {
        for (&place, error) in places.iter().zip(differences(values, &point).unwrap_or_default()) {
            if !error.contains(&Rational::ZERO) {
                errors[place] =
                    errors[place].max(visible[place]).max(error.middle().to_f64().abs());
            }
        }
    }
    errors
}
