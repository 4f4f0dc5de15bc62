//! Between the kernel's binary numbers and floats.

use std::fmt::{self, Display};

use nalgebra::DMatrix;
use opacert_kernel::flow::{Form, Set, Span};

/// A range is written to one part in 2 to this power of its width,
const RANGE_BITS: i32 = 10;
/// and with so many bits fewer than the kernel has, so that it is read back as it is.
const SPARE_BITS: i32 = 12;

pub fn ends(span: Span) -> (f64, f64) {
    let (lower, upper, exponent) = span.parts();
    let unit = 2f64.powi(exponent);
    (lower as f64 * unit, upper as f64 * unit)
}

pub fn width(span: Span) -> f64 {
    let (lower, upper, exponent) = span.parts();
    (upper - lower) as f64 * 2f64.powi(exponent)
}

/// The least and the greatest value of a state in some sets.
pub fn extent(sets: &[&Set], state: usize) -> Option<(f64, f64)> {
    sets.iter().map(|it| it.values()[state].range).reduce(Span::hull).map(ends)
}

pub fn slopes(form: &Form) -> impl Iterator<Item = f64> {
    let (_, slopes, exponent) = form.parts();
    let unit = 2f64.powi(exponent);
    slopes.iter().map(move |slope| *slope as f64 * unit)
}

/// Those of the symbols which the set before the move did not have.
pub fn added_slopes(before: &Set, form: &Form) -> impl Iterator<Item = f64> {
    slopes(form).skip(slopes_of(before))
}

/// The most that any of its forms has.
pub fn slopes_of(set: &Set) -> usize {
    set.values().iter().map(|it| it.form.parts().1.len()).max().unwrap_or(0)
}

/// With zeros after the rows that are short.
pub fn matrix(rows: &[Vec<f64>]) -> DMatrix<f64> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    DMatrix::from_fn(rows.len(), columns, |a, b| rows[a].get(b).copied().unwrap_or(0.0))
}

/// The part of a form's radius that is in those.
pub fn added_error(before: &Set, form: &Form) -> f64 {
    added_slopes(before, form).map(f64::abs).sum()
}

pub fn centre(form: &Form) -> f64 {
    let (centre, _, exponent) = form.parts();
    centre as f64 * 2f64.powi(exponent)
}

/// The middle of a range, as a short number.
pub fn middle(range: Span) -> Span {
    let (lower, upper) = ends(range);
    near(lower.midpoint(upper), (upper - lower) / 32.0)
}

/// A short number within `leeway` of the value.
pub fn near(value: f64, leeway: f64) -> Span {
    let unit = leeway.max(value.abs() * 1e-14).max(1e-300).log2().floor().min(1000.0);
    Span::point((value / unit.exp2()).round().clamp(-1e15, 1e15) as i128, unit as i32)
}

/// A range around this one, with short ends.
pub fn shortened(span: Span) -> Span {
    let (lower, upper, exponent) = span.parts();
    let shift = ((upper - lower).max(1).ilog2() as i32 - RANGE_BITS).max(SPARE_BITS);
    let ends = [lower >> shift, -(-upper >> shift)];
    let [lower, upper] = ends.map(|end| Span::point(end.into(), exponent + shift));
    lower.hull(upper)
}

/// The range with that much more at each end.
pub fn widened(span: Span, by: f64) -> Span {
    let room = near(by, by / 16.0);
    shortened(span + room.hull(-room))
}

/// A number as the kernel reads it, or the ends of a range.
pub struct Written(pub Span);

impl Display for Written {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.parts() {
            (0, ..) => write!(formatter, "0p0"),
            (whole, _, exponent) => {
                let zeros = whole.trailing_zeros();
                write!(formatter, "{}p{}", whole >> zeros, exponent + zeros as i32)
            }
        }
    }
}
