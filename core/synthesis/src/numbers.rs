//! Short exact numbers for what linear programs find.

use opacert_lp::{Lp, Status};
use opacert_model::Rational;
use opacert_numeric::decimal::{simplest, snap};

use crate::tuning::NOISE;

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
