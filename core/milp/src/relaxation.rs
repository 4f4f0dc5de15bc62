//! Where a program stands in for a curve or a product, and so may be refined.

use opacert_model::{Expr, Function, Interval};
use opacert_numeric::Smooth;

use crate::program::Sum;

/// A column that is only kept near its true value.
#[derive(Clone, Debug)]
pub struct Relaxation {
    pub atom: Expr,
    /// The curves whose envelopes keep it there.
    pub bends: Vec<Bend>,
    pub value: Sum,
    pub truth: Truth,
    /// The width of its range.
    pub size: f64,
}

#[derive(Clone, Debug)]
pub struct Bend {
    pub function: Function,
    pub span: Interval,
    pub argument: Sum,
}

impl Relaxation {
    /// How far the column is from its true value at a point, as a share of its range.
    pub fn error_at(&self, point: &[f64]) -> f64 {
        let truth = match &self.truth {
            Truth::Apply(function, argument) => function.value(argument.at(point)),
            Truth::Product(a, b) => a.at(point) * b.at(point),
        };
        let error = (self.value.at(point) - truth).abs() / self.size;
        if error.is_finite() { error } else { 0.0 }
    }
}

#[derive(Clone, Debug)]
pub enum Truth {
    Apply(Smooth, Sum),
    Product(Sum, Sum),
}
