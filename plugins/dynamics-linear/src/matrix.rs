//! A small dense matrix.

use std::ops::Index;

use opacert_model::Rational;

#[derive(Clone)]
pub(crate) struct Matrix<T> {
    rows: Vec<Vec<T>>,
    width: usize,
}

impl<T: Clone> Matrix<T> {
    pub fn from_fn(height: usize, width: usize, entry: impl Fn(usize, usize) -> T) -> Self {
        Self {
            rows: (0..height).map(|i| (0..width).map(|j| entry(i, j)).collect()).collect(),
            width,
        }
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn rows(&self) -> &[Vec<T>] {
        &self.rows
    }

    pub fn entries(&self) -> impl Iterator<Item = &T> {
        self.rows.iter().flatten()
    }

    pub fn map<U>(&self, change: impl Fn(&T) -> U) -> Matrix<U> {
        Matrix {
            rows: self.rows.iter().map(|row| row.iter().map(&change).collect()).collect(),
            width: self.width,
        }
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.width, self.height(), |i, j| self[(j, i)].clone())
    }

    pub fn beside(&self, right: &Self) -> Self {
        let rows = self
            .rows
            .iter()
            .zip(&right.rows)
            .map(|(left, right)| [left.as_slice(), right].concat())
            .collect();
        Self { rows, width: self.width + right.width }
    }
}

impl Matrix<Rational> {
    pub fn is_zero(&self) -> bool {
        self.entries().all(Rational::is_zero)
    }

    pub fn times(&self, right: &Self) -> Self {
        Self::from_fn(self.height(), right.width, |i, j| {
            let pairs = self.rows[i].iter().zip(&right.rows).filter(|pair| !pair.0.is_zero());
            pairs.map(|(factor, row)| factor * &row[j]).sum()
        })
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.rows[row][column]
    }
}
