//! One step of a program, in sparse rows.

use opacert_lp::Row;

pub fn add_multiple(target: &mut [f64], factor: f64, weights: &[(usize, f64)]) {
    weights.iter().for_each(|(column, weight)| target[*column] += factor * weight);
}

/// A stage's columns are those that the stage before hands to it, and then its own controls.
#[derive(Debug, Default)]
pub struct Stage {
    /// For each control, whether it may differ from zero.
    pub free: Vec<bool>,
    /// One entry per column; the sum over all stages is minimised.
    pub cost: Vec<f64>,
    /// Each should be at least zero, and costs its price per unit that it is not.
    pub rows: Vec<(Row, f64)>,
    /// What is handed to the next stage.
    pub next: Vec<Row>,
}

impl Stage {
    pub(super) fn handed(&self) -> usize {
        self.cost.len() - self.free.len()
    }
}
