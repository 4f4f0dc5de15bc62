//! Contradictions without a program: one pass of coordinate descent on the dual.
//!
//! A box round the gap of n states gives 2n branches, each with a dense goal and n short rows that
//! cancel it. The simplex method would take n pivots of n² operations in each.

use opacert_lp::Row;

use super::{Origin, Relaxation};
use crate::fact::Fact;
use crate::givens::Role;
use crate::tuning::{SHORT_SUM, VERY_WIDE_PROGRAM, WIDE_PROGRAM};

impl Relaxation {
    /// Adds to the goal that multiple of each short row in turn which most lowers the sum's greatest
    /// value over the ranges. If that gets below zero, the rows contradict each other.
    pub fn by_cancelling(&self) -> Option<Fact> {
        let tries = [(WIDE_PROGRAM, false), (VERY_WIDE_PROGRAM, true)].into_iter();
        tries.filter(|(least, _)| self.width() >= *least).find_map(|it| self.cancelling(it.1))
    }

    /// If it `substitutes`, each term is first replaced by a row that bounds it by its parts, from the outermost inward.
    fn cancelling(&self, substitutes: bool) -> Option<Fact> {
        let (first, goal) = self.live().rfind(|(_, it)| it.origin == Origin::Given(Role::Goal))?;
        let (mut weights, mut constant, mut support) = (vec![0.0; self.width()], 0.0, Vec::new());
        let mut add = |weights: &mut [f64], index: usize, row: &Row, factor: f64| {
            row.weights.iter().for_each(|(at, weight)| weights[*at] += factor * weight);
            constant += factor * row.constant;
            support.push((index, factor));
        };
        add(&mut weights, first, &goal.row, 1.0);
        let mut defining = vec![Vec::new(); if substitutes { self.width() } else { 0 }];
        let is_defining =
            |origin| matches!(origin, Origin::Envelope(_) | Origin::Given(Role::Definition));
        for (index, entry) in self.live().filter(|(_, it)| substitutes && is_defining(it.origin)) {
            if let Some(&(column, weight)) = entry.row.weights.iter().max_by_key(|it| it.0) {
                defining[column].push((index, &entry.row, weight));
            }
        }
        for (column, rows) in defining.into_iter().enumerate().rev() {
            let factors =
                rows.into_iter().map(|(index, row, own)| (index, row, -weights[column] / own));
            let allowed = factors
                .filter(|(_, row, factor)| *factor > 0.0 || row.is_equality && *factor < 0.0);
            let gain = |(_, row, factor): &(usize, &Row<f64>, f64)| {
                self.most_with(&weights, row, *factor) - self.most_with(&weights, row, 0.0)
            };
            if let Some((index, row, factor)) = allowed.min_by(|a, b| gain(a).total_cmp(&gain(b))) {
                add(&mut weights, index, row, factor);
            }
        }
        let short = self.live().filter(|(_, entry)| entry.row.weights.len() <= SHORT_SUM);
        for (index, entry) in short.filter(|it| it.0 != first) {
            if let Some(factor) = self.best_multiple(&weights, &entry.row) {
                add(&mut weights, index, &entry.row, factor);
            }
        }
        let most: f64 = weights.iter().enumerate().map(|(at, it)| self.most_of(at, *it)).sum();
        (constant + most < 0.0).then(|| self.contradiction_in_floats(&support).ok())?
    }

    /// The greatest value is convex and piecewise linear in the multiple, so it is least where a
    /// column cancels. `None` if no multiple lowers it.
    fn best_multiple(&self, weights: &[f64], row: &Row<f64>) -> Option<f64> {
        let most = |factor: f64| self.most_with(weights, row, factor);
        let corners = row.weights.iter().map(|(column, weight)| -weights[*column] / weight);
        let allowed = corners.filter(|factor| *factor > 0.0 || row.is_equality);
        allowed.min_by(|a, b| most(*a).total_cmp(&most(*b))).filter(|best| most(*best) < most(0.0))
    }

    /// The greatest value of the row's columns in the sum, once this multiple of the row is added.
    fn most_with(&self, weights: &[f64], row: &Row<f64>, factor: f64) -> f64 {
        let parts = row
            .weights
            .iter()
            .map(|(at, weight)| self.most_of(*at, weights[*at] + factor * weight));
        factor * row.constant + parts.sum::<f64>()
    }

    fn most_of(&self, column: usize, weight: f64) -> f64 {
        let (lower, upper) = self.column(column).range();
        // An end may be infinite.
        if weight == 0.0 { 0.0 } else { weight * if weight > 0.0 { upper } else { lower } }
    }
}
