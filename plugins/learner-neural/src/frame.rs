//! The affine map from a point to a network's arguments, both exact and in floats.

use burn::tensor::Tensor;
use opacert_lp::Affine;
use opacert_model::{Expr, Graph};
use opacert_numeric::decimal::{near, significant};

use crate::tensors::{Matrix, matrix};

#[derive(Clone, Debug, Default)]
pub struct Frame {
    exact: Vec<Affine>,
    rows: Vec<(Vec<(usize, f64)>, f64)>,
}

/// `form`, moved and stretched so that the given range becomes about −1 to 1.
pub fn normalised(form: &Affine, centre: f64, radius: f64) -> Affine {
    form.clone().shifted(-near(centre, radius)).scaled(&significant(radius.recip(), 2))
}

impl FromIterator<Affine> for Frame {
    fn from_iter<T: IntoIterator<Item = Affine>>(forms: T) -> Self {
        let exact: Vec<Affine> = forms.into_iter().collect();
        let row = |form: &Affine| {
            let weights = form.weights.iter().map(|(index, weight)| (*index, weight.to_f64()));
            (weights.collect(), form.constant.to_f64())
        };
        Self { rows: exact.iter().map(row).collect(), exact }
    }
}

impl Frame {
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    /// A network needs at least one argument.
    pub fn or_constant(&self) -> Self {
        if self.size() == 0 { [Affine::default()].into_iter().collect() } else { self.clone() }
    }

    pub fn at<'a>(&'a self, point: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.rows.iter().map(|(weights, constant)| {
            weights.iter().fold(*constant, |sum, (index, weight)| sum + weight * point[*index])
        })
    }

    /// The arguments as one matrix product, given a column for each entry of a point.
    pub fn on_burn(&self, columns: &[Matrix]) -> Matrix {
        let mut weights = vec![0.0; columns.len() * self.size()];
        for (argument, (row, _)) in self.rows.iter().enumerate() {
            row.iter()
                .for_each(|(entry, weight)| weights[entry * self.size() + argument] = *weight);
        }
        Tensor::cat(columns.to_vec(), 1).matmul(matrix(self.size(), weights))
            + matrix(self.size(), self.rows.iter().map(|row| row.1))
    }

    /// Adds to a gradient over the point one that is given over the arguments.
    pub fn pull_back(&self, slopes: &[f64], gradient: &mut [f64]) {
        for ((weights, _), slope) in self.rows.iter().zip(slopes) {
            weights.iter().for_each(|(index, weight)| gradient[*index] += weight * slope);
        }
    }

    pub fn formulas(&self, graph: &mut Graph) -> Vec<Expr> {
        self.exact.iter().map(|form| form.build(graph)).collect()
    }
}
