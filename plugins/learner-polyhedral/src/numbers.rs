//! Short exact numbers near floats.

use opacert_lp::{Lp, Status};
use opacert_model::Rational;

use crate::tolerance::NOISE;

const LARGEST_DENOMINATOR: u64 = 200;
/// A decimal counts as short if its last digit is worth this many times the float's error.
const SHORT: f64 = 200.0;

/// The decimal with the fewest digits in the interval, as a multiple of a power of ten.
fn fewest_digits(lower: f64, upper: f64) -> (f64, i32) {
    if (lower <= 0.0 && upper >= 0.0) || !(lower + upper).is_finite() {
        return (0.0, i32::MAX);
    }
    let middle = 0.5 * (lower + upper);
    let first = lower.abs().max(upper.abs()).log10().floor() as i32;
    let at = |exponent: i32| ((middle / 10f64.powi(exponent)).round(), exponent);
    let fits = |&(multiple, exponent): &(f64, i32)| {
        (lower..=upper).contains(&(multiple * 10f64.powi(exponent)))
    };
    (first - 14..=first).rev().map(at).find(fits).unwrap_or(at(first - 14))
}

fn decimal((multiple, exponent): (f64, i32)) -> Rational {
    if multiple == 0.0 {
        return Rational::ZERO;
    }
    Rational::from(multiple as i64) * Rational::from(10).pow(exponent as isize)
}

/// The decimal with the fewest digits in the interval.
pub fn simplest(lower: f64, upper: f64) -> Rational {
    decimal(fewest_digits(lower, upper))
}

/// The short decimal or fraction that a float with so much error stands for, if there is one.
pub fn recognise(value: f64, error: f64) -> Option<Rational> {
    let (multiple, exponent) = fewest_digits(value - error, value + error);
    if 10f64.powi(exponent) >= SHORT * error {
        return Some(decimal((multiple, exponent)));
    }
    let magnitude = value.abs().log10().floor() as i32;
    let (value, error) = (value / 10f64.powi(magnitude), error / 10f64.powi(magnitude));
    (3..=LARGEST_DENOMINATOR)
        .map(|denominator| denominator as f64)
        .take_while(|denominator| denominator * denominator * SHORT * error < 1.0)
        .find(|below| ((value * below).round() - value * below).abs() <= error * below)
        .map(|below| decimal(((value * below).round(), magnitude)) / Rational::from(below as i64))
}

/// The best guess at the exact number that a float with so much error stands for.
pub fn snap(value: f64, error: f64) -> Rational {
    recognise(value, error).unwrap_or_else(|| simplest(value - error, value + error))
}

/// The largest power of ten that is at most `size`.
pub fn power_of_ten_below(size: f64) -> f64 {
    10f64.powf((size.log10() + NOISE).floor())
}

/// Fixes the first columns of a feasible program: as many as possible at zero, and then each of the
/// others at a short number well inside the range that is left to it.
pub fn fix_at_short_numbers(lp: &mut Lp, columns: usize) -> Option<Vec<Rational>> {
    let mut values = vec![None; columns];
    for zeros_only in [true, false] {
        for (column, slot) in values.iter_mut().enumerate().filter(|(_, slot)| slot.is_none()) {
            let mut end = |sign| {
                (lp.maximize(&[(column, sign)]) == Status::Optimal).then(|| lp.value(column))
            };
            let (lower, upper) = (end(-1.0)?, end(1.0)?);
            let error = 0.1 * NOISE * lp.radius(column);
            let quarter = 0.25 * (upper - lower);
            let value = if lower <= error && upper >= -error {
                Rational::ZERO
            } else if zeros_only {
                continue;
            } else if quarter > error {
                simplest(lower + quarter, upper - quarter)
            } else {
                snap(0.5 * (lower + upper), 3.0 * error)
            };
            let fixed = value.to_f64().max(lower).min(upper);
            lp.set_bounds(column, fixed, fixed);
            *slot = Some(value);
        }
    }
    values.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_are_recognised_at_any_scale() {
        for text in ["0", "0.1", "-4.899", "1/3", "-2000/7", "1/30000", "1500000"] {
            let exact: Rational = text.parse().unwrap();
            let error = 1e-9 * exact.to_f64().abs().max(1e-6);
            assert_eq!(recognise(exact.to_f64() + 0.5 * error, error), Some(exact));
        }
        assert_eq!(recognise(2f64.sqrt(), 1e-9), None);
    }

    #[test]
    fn the_simplest_number_has_the_fewest_digits() {
        assert_eq!(simplest(0.8001, 0.85).to_string(), "0.83");
        assert_eq!(simplest(-130.0, -70.0).to_string(), "-100");
        assert_eq!(simplest(-1.0, 3.0), Rational::ZERO);
    }
}
