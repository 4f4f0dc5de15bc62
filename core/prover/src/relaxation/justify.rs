//! Turns a program's multipliers into `sum` steps, in floats where there is room for their errors.

use std::sync::Arc;

use opacert_kernel::Inequality;
use opacert_kernel::rules::Side;
use opacert_lp::Row;
use opacert_numeric::decimal::{on_grid, rounded};

use super::{Bound, Relaxation};
use crate::fact::{Claim, Fact, Form, Rule, sign_of};
use crate::number::Number;
use crate::tuning::{ROUNDING, TIGHT};

/// Entries by their index, with multipliers that are negative only for equalities.
pub type Support = [(usize, f64)];

/// A target less a weighted sum of rows.
struct Remainder {
    /// Surely no more than its least value over the columns' ranges.
    least: f64,
    /// The size of the terms that cancelled.
    scale: f64,
    multipliers: Vec<Number>,
    cited: Vec<Fact>,
}

/// By how much a sum of rows fails to be a contradiction.
pub(super) enum Miss {
    Clear,
    /// By no more than rounding may account for.
    Narrow,
}

impl Relaxation {
    pub(super) fn bound_in_floats(
        &self,
        form: &Arc<Form>,
        side: Side,
        support: &Support,
        digits: i32,
    ) -> Option<Bound> {
        let left = self.remainder(Some((&form.row, sign_of(side))), support, digits);
        let least = on_grid(left.least, left.scale * 10f64.powi(-digits.max(7) - 1), f64::floor);
        let claim = Claim { form: form.clone(), side, least };
        let fact = Fact::lazy(Rule::Sum(Some(claim), left.multipliers), left.cited);
        least.is_finite().then_some(Bound { least, fact })
    }

    /// The contradiction that the rows add up to.
    pub(super) fn contradiction(&self, support: &Support, at_bounds: &[usize]) -> Option<Fact> {
        match self.contradiction_in_floats(support) {
            Ok(contradiction) => Some(contradiction),
            Err(Miss::Narrow) => self.exact_contradiction(support, at_bounds),
            Err(Miss::Clear) => None,
        }
    }

    /// With as few digits as will do.
    pub(super) fn contradiction_in_floats(&self, support: &Support) -> Result<Fact, Miss> {
        for digits in [5, 15] {
            let left = self.remainder(None, support, digits);
            if left.least > 0.0 {
                let rule = Rule::Sum(None, left.multipliers);
                let contradiction = Fact::of(rule, left.cited, Inequality::contradiction());
                if contradiction.is_real() {
                    return Ok(contradiction);
                }
            }
            if left.least < -left.scale * TIGHT.max(10f64.powi(2 - digits)) {
                return Err(Miss::Clear);
            }
        }
        Err(Miss::Narrow)
    }

    fn remainder(
        &self,
        target: Option<(&Row<f64>, f64)>,
        support: &Support,
        digits: i32,
    ) -> Remainder {
        // The weight that is left of each column, and the sum of the sizes that went into it.
        let mut weights = vec![(0.0, 0.0); self.columns.len()];
        let (mut least, mut magnitude, mut scale) = (0.0, 0.0, 0.0);
        let mut add = |row: &Row<f64>, factor: f64| {
            least += factor * row.constant;
            magnitude += (factor * row.constant).abs();
            for (column, weight) in &row.weights {
                weights[*column].0 += factor * weight;
                weights[*column].1 += (factor * weight).abs();
            }
        };
        target.into_iter().for_each(|(row, sign)| add(row, sign));
        let (mut multipliers, mut cited) =
            (Vec::with_capacity(support.len()), Vec::with_capacity(support.len() + 8));
        for (index, multiplier) in support {
            let (entry, multiplier) = (&self.entries[*index].0, rounded(*multiplier, digits));
            let half = if multiplier > 0.0 { Some(&entry.fact) } else { entry.opposite.as_ref() };
            if let Some(fact) = half.filter(|_| multiplier.is_normal()) {
                add(&entry.row, -multiplier);
                multipliers.push(Number::Decimal(multiplier.abs()));
                cited.push(fact.clone());
            }
        }
        let dust = 10f64.powi(1 - digits.clamp(2, 12));
        let mut needs_outer = false;
        for (column, (weight, size)) in
            self.columns.iter().zip(weights).filter(|(_, (_, size))| *size > 0.0)
        {
            let (lower, upper) = column.outer;
            magnitude += size * lower.abs().max(upper.abs());
            scale += size * (upper - lower);
            if weight.abs() > dust * size {
                let bound = &self.spans[column.span].bounds[usize::from(weight < 0.0)];
                least += weight.abs() * bound.least;
                cited.push(bound.fact.clone());
            } else {
                least += (weight * lower).min(weight * upper);
                needs_outer = true;
                if self.has_open_columns() {
                    // What rounding leaves of an open column has no bound, however little it is.
                    cited.extend(
                        self.spans[column.span].facts().into_iter().filter(|it| !it.is_real()),
                    );
                }
            }
        }
        cited.extend(needs_outer.then(|| self.outer.clone()));
        Remainder {
            least: least - ROUNDING * magnitude,
            scale: scale + 1e-4 * magnitude,
            multipliers,
            cited,
        }
    }
}
