//! One step of a program, in sparse rows.

/// Columns with their weights.
pub type Sparse = Vec<(usize, f64)>;

pub fn dot(weights: &[(usize, f64)], values: &[f64]) -> f64 {
    weights.iter().map(|(column, weight)| weight * values[*column]).sum()
}

pub fn add_multiple(target: &mut [f64], factor: f64, weights: &[(usize, f64)]) {
    weights.iter().for_each(|(column, weight)| target[*column] += factor * weight);
}

/// `value + slopes · columns`.
#[derive(Clone, Debug, Default)]
pub struct Tangent {
    pub value: f64,
    pub slopes: Sparse,
}

impl Tangent {
    pub fn along(column: usize, slope: f64, value: f64) -> Self {
        Self { value, slopes: vec![(column, slope)] }
    }

    pub fn at(&self, columns: &[f64]) -> f64 {
        self.value + dot(&self.slopes, columns)
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.value *= factor;
        self.slopes.iter_mut().for_each(|(_, slope)| *slope *= factor);
        self
    }

    /// A column may come to appear twice.
    pub fn add(&mut self, factor: f64, other: &Self) {
        self.value += factor * other.value;
        self.slopes.extend(other.slopes.iter().map(|(column, slope)| (*column, factor * slope)));
    }
}

/// A stage's columns are those that the stage before hands to it, and then its own controls.
#[derive(Debug, Default)]
pub struct Stage {
    /// For each control, whether it may differ from zero.
    pub free: Vec<bool>,
    /// One entry per column; the sum over all stages is minimised.
    pub cost: Vec<f64>,
    /// Each should be at least zero, and costs its price per unit that it is not.
    pub rows: Vec<(Tangent, f64)>,
    /// What is handed to the next stage.
    pub next: Vec<Tangent>,
}

impl Stage {
    pub(super) fn handed(&self) -> usize {
        self.cost.len() - self.free.len()
    }
}
