//! Rows in floats made into exact forms with short numbers.

use opacert_lp::{Affine, Row};
use opacert_model::Rational;
use opacert_numeric::decimal::{simplest, snap};

use super::{Cutter, combined};
use crate::maximiser::float_row;
use crate::tuning::{NOISE, STRICT};

fn with_weights(row: &Row<f64>, exact: impl Fn(usize, f64) -> Rational) -> Affine {
    let weights = row.weights.iter().map(|(variable, value)| (*variable, exact(*variable, *value)));
    Affine {
        weights: weights.filter(|(_, weight)| !weight.is_zero()).collect(),
        ..Affine::default()
    }
}

impl Cutter<'_, '_> {
    /// The row with its last weight that matters at a size of 1.
    pub fn normalised(&self, row: &Row<f64>) -> Option<Row<f64>> {
        let effect =
            |(variable, weight): &(usize, f64)| weight.abs() * self.pair.plant.width(*variable);
        let largest = row.weights.iter().map(effect).fold(0.0, f64::max);
        let (_, leading) = row.weights.iter().rfind(|entry| effect(entry) > 0.05 * largest)?;
        Some(combined([(1.0 / leading.abs(), row.clone())]))
    }

    /// The exact form that the row stands for.
    pub fn snapped(&self, row: &Row<f64>) -> Affine {
        let error = NOISE * self.pair.span(row);
        let form = with_weights(row, |variable, weight| {
            snap(weight, error / self.pair.plant.width(variable))
        });
        Affine { constant: snap(row.constant, error), ..form }
    }

    /// An exact form near the row that is at most zero at the given samples, and above at the peak.
    pub fn literal(&self, row: &Row<f64>, keeps: &[&Vec<f64>], advance: f64) -> Option<Affine> {
        let (pair, top) = (self.pair, |row: &Row<f64>| {
            keeps.iter().map(|point| row.value_at(point)).fold(f64::NEG_INFINITY, f64::max)
        });
        let row = self.normalised(row)?;
        let (span, slack) = (pair.span(&row), -top(&row));
        let cuts =
            |form: &Affine| float_row(form, 1.0).value_at(&self.peak.point) > 0.5 * NOISE * span;
        if slack <= 0.1 * STRICT * span {
            return Some(self.snapped(&row)).filter(cuts);
        }
        // Far from the samples the step may be quite different, so the row stays near them.
        let least = keeps.iter().map(|point| row.value_at(point)).fold(f64::INFINITY, f64::min);
        let spread = -slack - least;
        let slack = if spread > STRICT * span { slack.min(self.leash * spread) } else { slack };
        let step = advance * slack;
        let rounded = |care: f64| {
            let near = with_weights(&row, |variable, weight| {
                let error = care * step
                    / (row.weights.len() as f64
                        * pair.plant.width(variable).min(4.0 * pair.samples.spread(variable)));
                if weight.abs() <= error {
                    Rational::ZERO
                } else {
                    simplest(
                        weight - error.min(0.1 * weight.abs()),
                        weight + error.min(0.1 * weight.abs()),
                    )
                }
            });
            let edge = top(&float_row(&near, 1.0)) + slack - step;
            Affine { constant: -simplest(edge - 0.4 * step, edge + 0.4 * step), ..near }
        };
        [0.5, 0.05, 0.001].into_iter().map(rounded).find(cuts)
    }
}
