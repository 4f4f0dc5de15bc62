//! Whether enclosures of the rows' values are strictly within the limits.

use dashu_int::IBig;
use opacert_model::Rational;

use super::matrix::floor;
use super::modes::Modes;
use crate::Fault;

/// The limits in the unit of the rows' values, rounded inward.
pub struct Bounds(Vec<Bound>);

struct Bound {
    name: String,
    rows: std::ops::Range<usize>,
    lower: Option<i128>,
    upper: Option<i128>,
}

impl Bounds {
    pub fn of(modes: &Modes) -> Self {
        let mut first = 0;
        let each = modes.recurrence.limits.iter().zip(&modes.sizes).map(|(limit, size)| {
            // No enclosure's centre is beyond 2⁵⁸, so a bound that is clamped outward still fails.
            let most = IBig::from(i64::MAX);
            let below = |end: &Rational| floor(end, modes.unit + size).clamp(-&most, most.clone());
            let below = |end: &Rational| i128::try_from(below(end)).expect("it is clamped");
            first += limit.rows.len();
            Bound {
                name: limit.name.clone(),
                rows: first - limit.rows.len()..first,
                lower: limit.bounds.lower.as_ref().map(|end| -below(&-end)),
                upper: limit.bounds.upper.as_ref().map(below),
            }
        });
        Self(each.collect())
    }

    /// For the values that are within each row's radius of its centre.
    pub fn require(&self, centre: impl Fn(usize) -> i128, radii: &[i128]) -> Result<(), Fault> {
        for Bound { name, rows, lower, upper } in &self.0 {
            let holds = if rows.len() == 1 {
                let (centre, radius) = (centre(rows.start), radii[rows.start]);
                lower.is_none_or(|it| it < centre - radius)
                    && upper.is_none_or(|it| centre + radius < it)
            } else {
                let squares =
                    rows.clone().map(|row| (centre(row).abs() + radii[row]).saturating_pow(2));
                upper.is_none_or(|it| it > 0 && squares.fold(0, i128::saturating_add) < it * it)
            };
            if !holds {
                return Err(Fault::Beyond(name.clone()));
            }
        }
        Ok(())
    }
}
