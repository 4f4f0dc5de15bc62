//! A program's rows, and their arithmetic as affine functions in floats.

use crate::{Affine, Scalar};

/// A sum below this share of its last term is what rounding left of terms that cancel.
const CANCELLED: f64 = 1e-12;

/// `weights · x + constant ≥ 0`, or `= 0`. No column appears twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row<S = f64> {
    pub weights: Vec<(usize, S)>,
    pub constant: S,
    pub is_equality: bool,
}

impl<S: Scalar> Row<S> {
    pub fn at_least_zero(weights: Vec<(usize, S)>, constant: S) -> Self {
        Self { weights, constant, is_equality: false }
    }

    pub fn equal_to_zero(weights: Vec<(usize, S)>, constant: S) -> Self {
        Self { weights, constant, is_equality: true }
    }

    pub fn value_at(&self, point: &[S]) -> S {
        self.change_along(point) + &self.constant
    }

    #[inline]
    pub fn change_along(&self, direction: &[S]) -> S {
        S::dot(&self.weights, direction)
    }
}

impl Affine {
    pub fn row(&self) -> Row {
        let weights = self.weights.iter().map(|(column, weight)| (*column, weight.to_f64()));
        Row::at_least_zero(weights.collect(), self.constant.to_f64())
    }
}

impl Row {
    /// `x − origin` for one column x.
    pub fn offset(column: usize, origin: f64) -> Self {
        Self::at_least_zero(vec![(column, 1.0)], -origin)
    }

    pub fn weight(&self, column: usize) -> f64 {
        self.weights.iter().find(|(other, _)| *other == column).map_or(0.0, |(_, weight)| *weight)
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.weights.iter().map(|(column, _)| *column)
    }

    pub fn scaled(&self, factor: f64) -> Self {
        let weights = self.weights.iter().map(|(column, weight)| (*column, factor * weight));
        Self { weights: weights.collect(), constant: factor * self.constant, ..*self }
    }

    pub fn shifted(&self, by: f64) -> Self {
        Self { constant: self.constant + by, ..self.clone() }
    }

    /// Adds `factor` times `other` to a row whose columns are ascending, and keeps them so.
    pub fn add(&mut self, factor: f64, other: &Self) {
        let plus = |sum: f64, term: f64| {
            if (sum + term).abs() < CANCELLED * term.abs() { 0.0 } else { sum + term }
        };
        self.constant = plus(self.constant, factor * other.constant);
        for &(column, weight) in &other.weights {
            match self.weights.binary_search_by_key(&column, |(own, _)| *own) {
                Ok(at) => self.weights[at].1 = plus(self.weights[at].1, factor * weight),
                Err(at) => self.weights.insert(at, (column, factor * weight)),
            }
        }
        self.weights.retain(|(_, weight)| *weight != 0.0);
    }

    /// Its least and its greatest value within the bounds.
    pub fn range_over(&self, bounds: &[(f64, f64)]) -> (f64, f64) {
        self.weights.iter().fold((self.constant, self.constant), |(least, most), (at, weight)| {
            let (a, b) = (weight * bounds[*at].0, weight * bounds[*at].1);
            (least + a.min(b), most + a.max(b))
        })
    }

    /// How much it changes when each column moves by its width, or 1 if it does not.
    pub fn span(&self, width: impl Fn(usize) -> f64) -> f64 {
        let changes = self.weights.iter().map(|(column, weight)| weight.abs() * width(*column));
        Some(changes.sum()).filter(|span| *span > 0.0).unwrap_or(1.0)
    }
}
