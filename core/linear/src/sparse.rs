//! A matrix in floats without its zeros.

use opacert_model::{Interval, Rational, Vector};

pub struct Sparse(Vec<Vec<(usize, f64)>>);

impl Sparse {
    pub fn new(rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f64)>>) -> Self {
        Self(
            rows.into_iter()
                .map(|row| row.into_iter().filter(|it| it.1 != 0.0).collect())
                .collect(),
        )
    }

    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Vector>) -> Self {
        Self::new(rows.into_iter().map(|row| row.iter().map(float).enumerate()))
    }

    pub fn height(&self) -> usize {
        self.0.len()
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.0.iter().map(|row| row.iter().map(|(at, weight)| weight * vector[*at]).sum()).collect()
    }

    /// Adds the rows to `sum`, each times its weight.
    pub fn add_mixture(&self, weights: &[f64], sum: &mut [f64]) {
        for (row, weight) in self.0.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            row.iter().for_each(|(at, entry)| sum[*at] += weight * entry);
        }
    }

    /// `weights` times the matrix, which is square.
    pub fn pulled(&self, weights: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; weights.len()];
        self.add_mixture(weights, &mut sum);
        sum
    }
}

pub fn float(entry: &Interval) -> f64 {
    entry.lower.to_f64()
}

pub fn floats(values: &[Rational]) -> Vec<f64> {
    values.iter().map(Rational::to_f64).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
