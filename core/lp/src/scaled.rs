//! A linear program in floats whose answers do not depend on the units of its rows and columns.

use crate::{Constraint, Row, Simplex, Status};

/// A row is never magnified past this share of its terms' size, so that their rounding errors
/// stay below the tolerance.
const NOISE_FLOOR: f64 = 1e-5;

/// A [`Simplex`] on columns that are mapped to [−1, 1] and rows whose largest weight is 1.
/// Tolerances are so relative to the bounds that it was made with: keep those near the truth.
#[derive(Clone)]
pub struct Lp {
    simplex: Simplex<f64>,
    /// The centre and the radius of each column.
    frames: Vec<(f64, f64)>,
    row_scales: Vec<f64>,
    /// What the simplex's last multipliers are to be multiplied by.
    multiplier_scale: f64,
}

impl Lp {
    /// One column per pair of finite bounds, and no rows yet.
    pub fn new(bounds: &[(f64, f64)]) -> Self {
        let frame = |&(lower, upper): &(f64, f64)| {
            let centre = 0.5 * lower + 0.5 * upper;
            (centre, (0.5 * upper - 0.5 * lower).max(1e-12 * centre.abs()).max(1e-100))
        };
        let frames: Vec<_> = bounds.iter().map(frame).collect();
        let scaled = bounds.iter().zip(&frames).map(|((lower, upper), (centre, radius))| {
            ((lower - centre) / radius, (upper - centre) / radius)
        });
        Self {
            simplex: Simplex::new(scaled.collect()),
            frames,
            row_scales: Vec::new(),
            multiplier_scale: 1.0,
        }
    }

    /// Returns the row's index.
    pub fn add_row(&mut self, row: &Row<f64>) -> usize {
        let (mut constant, mut size) = (row.constant, 0.0);
        for (column, weight) in &row.weights {
            constant += weight * self.frames[*column].0;
            size += (weight * self.frames[*column].0).abs();
        }
        let (weights, scale) = self.normalised(&row.weights, NOISE_FLOOR * size);
        self.row_scales.push(scale);
        self.simplex.add_row(Row {
            weights,
            constant: constant / scale,
            is_equality: row.is_equality,
        })
    }

    fn normalised(&self, weights: &[(usize, f64)], floor: f64) -> (Vec<(usize, f64)>, f64) {
        let framed =
            weights.iter().map(|(column, weight)| (*column, weight * self.frames[*column].1));
        let scale =
            framed.clone().fold(floor.max(1e-200), |scale, (_, weight)| scale.max(weight.abs()));
        (framed.map(|(column, weight)| (column, weight / scale)).collect(), scale)
    }

    /// See [`Simplex::retire`].
    pub fn retire(&mut self, row: usize) {
        self.simplex.retire(row);
    }

    pub fn set_bounds(&mut self, column: usize, lower: f64, upper: f64) {
        let (centre, radius) = self.frames[column];
        self.simplex.set_bounds(column, (lower - centre) / radius, (upper - centre) / radius);
    }

    /// Starts from the last basis. No column may appear twice in the objective.
    pub fn maximize(&mut self, objective: &[(usize, f64)]) -> Status {
        let (objective, scale) = self.normalised(objective, 0.0);
        let status = self.simplex.maximize(&objective);
        self.multiplier_scale = if status == Status::Infeasible { 1.0 } else { scale };
        status
    }

    pub fn value(&self, column: usize) -> f64 {
        let (centre, radius) = self.frames[column];
        centre + radius * self.simplex.point()[column]
    }

    /// See [`Simplex::point`].
    pub fn point(&self) -> Vec<f64> {
        (0..self.frames.len()).map(|column| self.value(column)).collect()
    }

    /// Half the width of the bounds that a column was made with.
    pub fn radius(&self, column: usize) -> f64 {
        self.frames[column].1
    }

    pub fn basis(&self) -> &[Constraint] {
        self.simplex.basis()
    }

    /// See [`Simplex::install`].
    pub fn install(&mut self, basis: &[Constraint]) {
        self.simplex.install(basis);
    }

    pub fn pivots(&self) -> usize {
        self.simplex.pivots()
    }

    /// See [`Simplex::multipliers`]. Those below `noise` times the largest, once scaled, are left out.
    pub fn multipliers(&self, noise: f64) -> Vec<(Constraint, f64)> {
        let mut multipliers = self.simplex.multipliers();
        let largest = multipliers.iter().fold(0.0, |largest, (_, value)| value.abs().max(largest));
        multipliers.retain(|(_, value)| value.abs() >= noise * largest);
        for (constraint, value) in &mut multipliers {
            *value *= self.multiplier_scale
                / match *constraint {
                    Constraint::Lower(column) | Constraint::Upper(column) => self.frames[column].1,
                    Constraint::Row(row) => self.row_scales[row],
                };
        }
        multipliers
    }
}
