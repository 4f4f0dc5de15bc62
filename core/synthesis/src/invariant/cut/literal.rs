//! Rows in floats made into exact forms with short numbers.

use opacert_lp::{Affine, Row};
use opacert_model::Rational;
use opacert_numeric::decimal::{simplest, snap};
use opacert_plant::extent;

use super::Cutter;
use crate::invariant::samples::{Point, highest};
use crate::tuning::{NOISE, STRICT};

impl Cutter<'_, '_> {
    /// The row with its last weight that matters at a size of 1.
    pub(super) fn normalised(&self, row: &Row) -> Option<Row> {
        let effect = |&(at, weight): &(usize, f64)| weight.abs() * self.pair.plant.width(at);
        let largest = row.weights.iter().map(effect).fold(0.0, f64::max);
        let (_, leading) = row.weights.iter().rfind(|entry| effect(entry) > 0.05 * largest)?;
        Some(row.scaled(1.0 / leading.abs()))
    }

    /// The exact form that the row stands for.
    pub(super) fn snapped(&self, row: &Row) -> Affine {
        let error = NOISE * self.pair.span(row);
        let exact = |&(at, weight): &_| (at, snap(weight, error / self.pair.plant.width(at)));
        Affine::from_iter(row.weights.iter().map(exact)).shifted(snap(row.constant, error))
    }

    /// An exact form near the row that is at most zero at the given samples, and above at the peak.
    pub(super) fn literal(&self, row: &Row, keeps: &[&Point], advance: f64) -> Option<Affine> {
        let (pair, row) = (self.pair, self.normalised(row)?);
        let (least, top) = extent(keeps.iter().map(|point| row.value_at(point)));
        let (span, slack, spread) = (pair.span(&row), -top, top - least);
        let cuts = |form: &Affine| form.at(self.peak) > 0.5 * NOISE * span;
        if slack <= 0.1 * STRICT * span {
            return Some(self.snapped(&row)).filter(cuts);
        }
        // Far from the samples the step may be quite different, so the row stays near them.
        let slack = if spread > STRICT * span { slack.min(self.leash * spread) } else { slack };
        let step = advance * slack;
        let rounded = |care: f64| {
            let short = |&(variable, weight): &(usize, f64)| {
                let moves = pair.plant.width(variable).min(4.0 * pair.samples.spread(variable));
                let error = care * step / (row.weights.len() as f64 * moves);
                let leeway = error.min(0.1 * weight.abs());
                let near = simplest(weight - leeway, weight + leeway);
                (variable, if weight.abs() <= error { Rational::ZERO } else { near })
            };
            let near: Affine = row.weights.iter().map(short).collect();
            let edge = highest(&near.row(), keeps.iter().copied()).1 + slack - step;
            near.shifted(-simplest(edge - 0.4 * step, edge + 0.4 * step))
        };
        [0.5, 0.05, 0.001].into_iter().map(rounded).find(cuts)
    }
}
