//! Errors that are too small for floats to show.
//!
//! A wall that a run touches, or an output that magnifies, can still turn on one. So a value has no
//! error only if exact arithmetic finds none, and otherwise at least what the floats' noise can hide.

use opacert_model::{Expr, Graph, Interval, PRECISION, Rational, Variable};
use opacert_plant::{enclosures, exact_point};

use super::measure::DIGITS;

/// From the first to the second of so many points are taken exactly, in about so many operations.
const POINTS: (usize, usize) = (4, 32);
const OPERATIONS: usize = 20_000;

/// The same values as the model has them, and as the reference does.
pub type Values<'a> = [(&'a Graph, &'a [Expr]); 2];

/// The model's values less the reference's, at the point in short decimals. `None` if one is undefined.
pub fn differences(values: Values, variables: &[Variable], point: &[f64]) -> Option<Vec<Interval>> {
    let point = exact_point(variables, point, DIGITS)?;
    let [coarse, fine] = values.map(|(graph, it)| enclosures(graph, it, &point, 2 * PRECISION));
    Some(coarse?.iter().zip(fine?).map(|(a, b)| a.plus(&b.negated())).collect())
}

/// For each value that floats have `measured` no error in, the most that it surely has at some of the points.
pub fn unseen_errors(
    values: Values,
    measured: &[f64],
    variables: &[Variable],
    points: &[&[f64]],
) -> Vec<f64> {
    let places = Vec::from_iter((0..measured.len()).filter(|it| measured[*it] == 0.0));
    let [coarse, fine] = values.map(|(_, all)| Vec::from_iter(places.iter().map(|it| all[*it])));
    let size = values[1].0.reachable(fine.iter().map(|it| it.0)).len();
    let count = (OPERATIONS / size.max(1)).clamp(POINTS.0, POINTS.1);
    let values = [(values[0].0, &coarse[..]), (values[1].0, &fine[..])];
    let mut errors = vec![0.0_f64; measured.len()];
    for point in points.iter().step_by(points.len().div_ceil(count).max(1)) {
        let found = differences(values, variables, point).unwrap_or_default();
        for (place, error) in places.iter().zip(found) {
            if !error.contains(&Rational::ZERO) {
                errors[*place] = errors[*place].max(error.middle().to_f64().abs());
            }
        }
    }
    errors
}

/// The states that have an error, of their own or from the `sources` that each one's step depends on.
pub fn erring(errors: &[f64], sources: &[Vec<usize>]) -> Vec<usize> {
    let mut errs = Vec::from_iter(errors.iter().map(|it| *it > 0.0));
    while let Some(heir) =
        (0..errs.len()).find(|it| !errs[*it] && sources[*it].iter().any(|source| errs[*source]))
    {
        errs[heir] = true;
    }
    (0..errs.len()).filter(|it| errs[*it]).collect()
}
