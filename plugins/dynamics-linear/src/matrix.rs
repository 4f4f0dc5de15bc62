//! A small dense matrix of exact numbers.

use std::ops::{AddAssign, Index, Mul};

pub(crate) struct Matrix<T> {
    rows: Vec<Vec<T>>,
    width: usize,
}

impl<T: Clone + Default + PartialEq> Matrix<T> {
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

    pub fn is_zero(&self) -> bool {
        self.entries().all(|entry| *entry == T::default())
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

impl<T: Clone + Default + PartialEq + AddAssign> Matrix<T>
where
    for<'a> &'a T: Mul<Output = T>,
{
    /// The sum of the terms Mᵏ/k! of a square matrix, up to the first that is zero.
    /// `divide` is given each entry of the last term times M, and k.
    pub fn exponential_series(&self, one: &T, divide: impl Fn(&T, usize) -> T) -> Self {
        let identity =
            || {
                Self::from_fn(self.width, self.width, |i, j| {
                    if i == j { one.clone() } else { T::default() }
                })
            };
        let (mut sum, mut term, mut k) = (identity(), identity(), 0);
        while !term.is_zero() {
            k += 1;
            term = self.times(&term).map(|entry| divide(entry, k));
            sum.rows
                .iter_mut()
                .flatten()
                .zip(term.entries())
                .for_each(|(total, entry)| *total += entry.clone());
        }
        sum
    }

    pub fn times(&self, right: &Self) -> Self {
        let mut product = Self::from_fn(self.height(), right.width, |_, _| T::default());
        for (out, row) in product.rows.iter_mut().zip(&self.rows) {
            for (factor, other) in
                row.iter().zip(&right.rows).filter(|pair| *pair.0 != T::default())
            {
                out.iter_mut().zip(other).for_each(|(total, entry)| *total += factor * entry);
            }
        }
        product
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.rows[row][column]
    }
}
