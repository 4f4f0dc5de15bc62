//! The Newton step: a quadratic program over the stages, solved by one sweep back and one forth.

use super::{Stage, add_multiple};
use crate::tuning::{CANCELLATION, DAMPING};

/// A stage's quadratic cost to go, with its controls eliminated from the last to the first.
#[derive(Clone, Debug)]
pub struct Factor {
    width: usize,
    /// The lower triangle. A control's row holds its multipliers, and the reciprocal of its pivot.
    matrix: Vec<f64>,
}

impl Factor {
    pub(super) fn new(stage: &Stage) -> Self {
        let width = stage.cost.len();
        Self { width, matrix: vec![0.0; width * width] }
    }

    /// How a control answers a change in the columns before it.
    pub fn response(&self, column: usize, changes: &[f64]) -> f64 {
        let row = &self.matrix[column * self.width..][..column];
        -row.iter().zip(changes).map(|(entry, change)| entry * change).sum::<f64>()
    }

    fn entry(&self, row: usize, column: usize) -> f64 {
        self.matrix[row.max(column) * self.width + row.min(column)]
    }

    fn eliminate(&mut self, stage: &Stage, diagonal: &mut Vec<f64>) {
        let width = self.width;
        diagonal.clear();
        diagonal.extend((0..width).map(|column| self.entry(column, column)));
        for column in (stage.handed()..width).rev() {
            let (above, row) = self.matrix.split_at_mut(column * width);
            let pivot = row[column].max(CANCELLATION * diagonal[column]) + DAMPING;
            let inverse = if stage.free[column - stage.handed()] { pivot.recip() } else { 0.0 };
            for other in (0..column).rev() {
                let multiplier = row[other] * inverse;
                if multiplier != 0.0 {
                    let target = &mut above[other * width..][..=other];
                    target.iter_mut().zip(&*row).for_each(|(entry, by)| *entry -= multiplier * by);
                }
                row[other] = multiplier;
            }
            row[column] = inverse;
        }
    }
}

/// Factors the program in which each row's square has the given weight.
pub(super) fn factor(
    stages: &[Stage],
    weights: impl Fn(usize, usize) -> f64,
    factors: &mut [Factor],
) {
    let mut scratch = Vec::new();
    for (at, stage) in stages.iter().enumerate().rev() {
        let (this, later) = factors[at..].split_first_mut().expect("a factor per stage");
        let width = this.width;
        this.matrix.fill(0.0);
        for (index, (row, _)) in stage.rows.iter().enumerate() {
            let weight = weights(at, index);
            for (i, a) in &row.weights {
                for (j, b) in row.weights.iter().filter(|(j, _)| j <= i) {
                    this.matrix[i * width + j] += weight * a * b;
                }
            }
        }
        for (i, next) in stage.next.iter().enumerate() {
            scratch.clear();
            scratch.resize(width, 0.0);
            for (j, other) in stage.next.iter().enumerate() {
                add_multiple(&mut scratch, later[0].entry(i, j), &other.weights);
            }
            for (column, slope) in &next.weights {
                let target = &mut this.matrix[column * width..][..=*column];
                target.iter_mut().zip(&scratch).for_each(|(entry, by)| *entry += slope * by);
            }
        }
        this.eliminate(stage, &mut scratch);
    }
}

/// Turns each stage's linear cost into its Newton step, which also makes up the share `unmet` of
/// the constants that the stages hand on.
pub(super) fn step(stages: &[Stage], factors: &[Factor], unmet: f64, vectors: &mut [Vec<f64>]) {
    for (at, stage) in stages.iter().enumerate().rev() {
        let (this, later) = vectors[at..].split_first_mut().expect("a vector per stage");
        for (i, next) in stage.next.iter().enumerate() {
            add_multiple(this, later[0][i], &next.weights);
            if next.constant != 0.0 {
                for (j, other) in stage.next.iter().enumerate() {
                    let pull = factors[at + 1].entry(i, j) * next.constant * unmet;
                    add_multiple(this, pull, &other.weights);
                }
            }
        }
        for column in (stage.handed()..this.len()).rev() {
            let (row, slope) = (&factors[at].matrix[column * this.len()..], this[column]);
            this[..column].iter_mut().zip(row).for_each(|(entry, by)| *entry -= slope * by);
            this[column] = -slope * row[column];
        }
    }
    for (at, stage) in stages.iter().enumerate() {
        let (this, later) = vectors[at..].split_first_mut().expect("a vector per stage");
        for column in stage.handed()..this.len() {
            this[column] += factors[at].response(column, this);
        }
        for (i, next) in stage.next.iter().enumerate() {
            later[0][i] = next.change_along(this) + next.constant * unmet;
        }
    }
}
