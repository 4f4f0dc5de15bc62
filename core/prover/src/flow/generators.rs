//! A zonotope around some others, with few generators. One is within another if each of its columns is a
//! sum of the other's generators, and no generator is drawn on for more than its length (Sadraddini and Tedrake).

use nalgebra::{DMatrix, DVector};

/// The rounds of Lloyd's clustering, and of reweighted least squares.
const ROUNDS: (usize, usize) = (4, 12);
/// Each axis is first given this share of the mean generator's length.
const AXIS_SHARE: f64 = 0.3;
/// A column with less than this share of the mean length is left to the axes.
const SLIGHT: f64 = 2e-3;

pub struct Generators {
    /// Each of length one, and the longest generator's first. The last are the axes.
    pub directions: DMatrix<f64>,
    pub lengths: DVector<f64>,
}

impl Generators {
    /// About so many beside the axes, along which the columns of the shapes cluster.
    pub fn of(shapes: &[DMatrix<f64>], count: usize) -> Self {
        let size = shapes[0].nrows();
        let columns = shapes.iter().flat_map(|it| it.column_iter()).filter(|it| it.norm() > 0.0);
        let columns: Vec<DVector<f64>> = columns.map(|it| it / shapes.len() as f64).collect();
        let mut sums = seeds(&columns, count);
        for _ in 0..ROUNDS.0 {
            let units: Vec<_> = sums.iter().filter_map(|it| it.try_normalize(0.0)).collect();
            sums = vec![DVector::zeros(size); units.len()];
            for column in &columns {
                let cosines = units.iter().map(|it| it.dot(column)).enumerate();
                if let Some((nearest, cosine)) =
                    cosines.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
                {
                    sums[nearest].axpy(cosine.signum(), column, 1.0);
                }
            }
        }
        sums.retain(|it| it.norm() > 0.0);
        sums.sort_by(|a, b| b.norm().total_cmp(&a.norm()));
        let mean = columns.iter().map(|it| it.norm()).sum::<f64>() / sums.len().max(1) as f64;
        let axes = DMatrix::identity(size, size) * (AXIS_SHARE * mean).max(f64::EPSILON);
        sums.extend(axes.column_iter().map(|it| it.into_owned()));
        Self {
            lengths: DVector::from_iterator(sums.len(), sums.iter().map(|it| it.norm())),
            directions: DMatrix::from_columns(&Vec::from_iter(
                sums.iter().map(|it| it.normalize()),
            )),
        }
    }

    /// Each column as a sum of the directions. With the load lⱼ as the sum of all sizes drawn from
    /// direction j, it minimises Σ lⱼ²/lengthⱼ by iteratively reweighted least squares.
    pub fn shares(&self, shape: &DMatrix<f64>) -> DMatrix<f64> {
        let lengths: Vec<f64> = shape.column_iter().map(|it| it.norm()).collect();
        let least = SLIGHT * lengths.iter().sum::<f64>() / lengths.len() as f64;
        let mut shares = DMatrix::zeros(self.lengths.len(), shape.ncols());
        let mut prices = DVector::from_element(self.lengths.len(), 1.0);
        let (mut scaled, across) = (self.directions.clone(), self.directions.transpose());
        for round in 0..ROUNDS.1 {
            for at in (0..shape.ncols()).filter(|it| lengths[*it] > least) {
                let weights = match round {
                    0 => self.lengths.clone(),
                    _ => shares
                        .column(at)
                        .abs()
                        .add_scalar(1e-7 * lengths[at])
                        .component_div(&prices),
                };
                scaled.copy_from(&self.directions);
                scaled.column_iter_mut().zip(&weights).for_each(|(mut it, by)| it *= *by);
                if let Some(factors) = (&scaled * &across).cholesky() {
                    shares.set_column(at, &scaled.tr_mul(&factors.solve(&shape.column(at))));
                }
            }
            prices = shares.abs().column_sum().component_div(&self.lengths).add_scalar(1e-3);
        }
        shares
    }

    /// The multiplications that [`Self::shares`] takes for each column.
    pub fn work(&self) -> usize {
        let (size, count) = self.directions.shape();
        ROUNDS.1 * count * (size + 4).pow(2)
    }
}

/// One column after another: each time the one with the most length across those so far.
fn seeds(columns: &[DVector<f64>], count: usize) -> Vec<DVector<f64>> {
    let mut across: Vec<f64> = columns.iter().map(|it| it.norm()).collect();
    let mut next = || {
        let (at, _) =
            across.iter().enumerate().filter(|it| *it.1 > 0.0).max_by(|a, b| a.1.total_cmp(b.1))?;
        let unit = columns[at].normalize();
        for (left, column) in across.iter_mut().zip(columns) {
            *left = left.min((column.norm_squared() - column.dot(&unit).powi(2)).max(0.0).sqrt());
        }
        across[at] = 0.0;
        Some(unit)
    };
    std::iter::from_fn(&mut next).take(count).collect()
}
