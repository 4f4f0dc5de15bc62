//! Matrices of constant formulas, and their algebra. An error says why the shapes do not fit.

use opacert_model::{Expr, Graph, Rational};

use crate::limits::{MATRIX_SIDE, NUMBER_BITS};

pub(super) type Shaped<T = Matrix> = Result<T, String>;

/// How many axes NumPy gives it. MATLAB's matrices all have two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Axes {
    None,
    /// It is kept as a row.
    One,
    Two,
}

#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub height: usize,
    pub width: usize,
    /// Row by row.
    pub entries: Vec<Expr>,
    pub(super) axes: Axes,
}

impl Matrix {
    pub(super) fn scalar(value: Expr) -> Self {
        Self { height: 1, width: 1, entries: vec![value], axes: Axes::None }
    }

    pub(super) fn from_fn(
        height: usize,
        width: usize,
        mut entry: impl FnMut(usize, usize) -> Expr,
    ) -> Shaped {
        within_limit(height, width)?;
        let entries = (0..height * width).map(|at| entry(at / width, at % width)).collect();
        Ok(Self { height, width, entries, axes: Axes::Two })
    }

    pub(super) fn with_axes(self, axes: Axes) -> Self {
        Self { axes, ..self }
    }

    pub(super) fn at(&self, row: usize, column: usize) -> Expr {
        self.entries[row * self.width + column]
    }

    pub(super) fn as_scalar(&self) -> Option<Expr> {
        (self.entries.len() == 1).then(|| self.entries[0])
    }

    pub(super) fn shape(&self) -> String {
        format!("{} by {}", self.height, self.width)
    }

    pub(super) fn transposed(&self) -> Self {
        let (height, width) = (self.width, self.height);
        let entries = (0..height * width).map(|at| self.at(at % width, at / width)).collect();
        Self { height, width, entries, axes: Axes::Two }
    }

    /// The error has the index of the first block that does not fit. One with no entries is left out.
    pub(super) fn beside(blocks: &[Self]) -> Result<Self, (usize, String)> {
        let full = || blocks.iter().enumerate().filter(|(_, block)| !block.entries.is_empty());
        let height = full().next().map_or(0, |(_, first)| first.height);
        if let Some((index, odd)) = full().find(|(_, block)| block.height != height) {
            return Err((
                index,
                format!("this is {}, beside a block of height {height}", odd.shape()),
            ));
        }
        let width = full().map(|(_, block)| block.width).sum();
        // A wrapped row or one to be reshaped may be longer than a side.
        within_limit(height, if height == 1 { 0 } else { width }).map_err(|why| (0, why))?;
        let row =
            |row: usize| full().flat_map(move |(_, it)| &it.entries[row * it.width..][..it.width]);
        let entries = (0..height).flat_map(row).copied().collect();
        Ok(Self { height, width, entries, axes: Axes::Two })
    }

    /// As [`Self::beside`], one above the other.
    pub(super) fn above(blocks: &[Self]) -> Result<Self, (usize, String)> {
        let full = || blocks.iter().enumerate().filter(|(_, block)| !block.entries.is_empty());
        let (first, width) = full().next().map_or((0, 0), |(index, first)| (index, first.width));
        if let Some((index, odd)) = full().find(|(_, block)| block.width != width) {
            let (first, row, found) = (first + 1, index + 1, odd.width);
            return Err((
                index,
                format!("row {first} has {width} entries, but row {row} has {found}"),
            ));
        }
        let height = full().map(|(_, block)| block.height).sum();
        within_limit(height, width).map_err(|why| (0, why))?;
        let entries = full().flat_map(|(_, block)| &block.entries).copied().collect();
        Ok(Self { height, width, entries, axes: Axes::Two })
    }

    /// Entry by entry. A single number goes with each entry of the other.
    pub(super) fn zip(&self, other: &Self, mut entry: impl FnMut(Expr, Expr) -> Expr) -> Shaped {
        let larger = if self.entries.len() == 1 { other } else { self };
        if other.entries.len() != 1 && (other.height, other.width) != (larger.height, larger.width)
        {
            return Err(format!("the shapes differ: {} and {}", self.shape(), other.shape()));
        }
        let at = |it: &Self, index: usize| it.as_scalar().unwrap_or_else(|| it.entries[index]);
        let entries =
            (0..larger.entries.len()).map(|index| entry(at(self, index), at(other, index)));
        Ok(Self { entries: entries.collect(), axes: self.axes.max(other.axes), ..*larger })
    }

    /// The product of matrices. An array of one axis lies whichever way fits, as in NumPy.
    pub(super) fn times(&self, other: &Self, graph: &mut Graph) -> Shaped {
        if other.axes == Axes::One {
            return Ok(self.times(&other.transposed(), graph)?.transposed().with_axes(Axes::One));
        }
        if self.width != other.height {
            return Err(format!(
                "the shapes do not fit a product: {} and {}",
                self.shape(),
                other.shape()
            ));
        }
        let rows: Vec<Vec<usize>> =
            (0..self.height).map(|row| self.not_zero_in(row, graph)).collect();
        let product = Self::from_fn(self.height, other.width, |row, column| {
            let terms = rows[row].iter().map(|&via| {
                (Rational::ONE, graph.product(self.at(row, via), other.at(via, column)))
            });
            let terms = terms.collect();
            graph.sum(terms, Rational::ZERO)
        });
        Ok(product?.with_axes(self.axes.max(Axes::One)))
    }

    /// The columns in which a row may not be zero.
    pub(super) fn not_zero_in(&self, row: usize, graph: &Graph) -> Vec<usize> {
        let is_zero =
            |column| graph.as_constant(self.at(row, column)).is_some_and(Rational::is_zero);
        (0..self.width).filter(|&column| !is_zero(column)).collect()
    }

    /// By Gauss-Jordan elimination in rationals. `spend` is told of the work before each step.
    pub(super) fn inverse(
        &self,
        graph: &mut Graph,
        mut spend: impl FnMut(usize) -> Shaped<()>,
    ) -> Shaped {
        let size = self.height;
        if size != self.width {
            return Err(format!(
                "only a square matrix has an inverse, and this is {}",
                self.shape()
            ));
        }
        let with_identity = |row: usize| {
            let own = (0..size).map(|column| graph.as_constant(self.at(row, column)).cloned());
            own.chain((0..size).map(|column| Some(i64::from(column == row).into()))).collect()
        };
        let rows: Option<Vec<Vec<Rational>>> = (0..size).map(with_identity).collect();
        let mut rows = rows.ok_or("only a matrix of rational numbers is inverted")?;
        for column in 0..size {
            let pivot = (column..size).find(|&row| !rows[row][column].is_zero());
            rows.swap(column, pivot.ok_or("this matrix has no inverse")?);
            let scaled: Vec<Rational> =
                rows[column].iter().map(|it| it / &rows[column][column]).collect();
            let bits = scaled.iter().map(Rational::bits).max().unwrap_or(0);
            if bits > NUMBER_BITS {
                return Err("the exact inverse has numbers that are too long".into());
            }
            for row in rows.iter_mut().filter(|row| !row[column].is_zero()) {
                spend(size * (1 + bits / 16))?;
                let factor = row[column].clone();
                row.iter_mut()
                    .zip(&scaled)
                    .for_each(|(entry, own)| *entry = &*entry - &factor * own);
            }
            rows[column] = scaled;
        }
        Self::from_fn(size, size, |row, column| graph.constant(rows[row][size + column].clone()))
    }
}

pub(super) fn within_limit(height: usize, width: usize) -> Shaped<()> {
    if height.max(width) > MATRIX_SIDE {
        return Err(format!("the matrix is too large: the limit is {MATRIX_SIDE} rows or columns"));
    }
    Ok(())
}
