//! Matrices of short whole numbers times a power of two, with a bound on their error.
//!
//! Every norm is the spectral one, which the Frobenius norm bounds from above.

use std::ops::Range;

use dashu_base::{BitTest, SquareRoot};
use dashu_int::{IBig, UBig};
use opacert_model::{Interval, Rational};

use crate::Fault;

/// Entries are below 2 to this, so a sum of 2,000 products of two fits in 127 bits.
pub const BITS: isize = 58;

#[derive(Clone)]
pub struct Matrix {
    rows: Vec<Row>,
    width: usize,
    pub exponent: isize,
    /// How far the matrix that it stands for may be from it.
    pub error: Rational,
}

/// The entries from the first to the last that is not zero.
#[derive(Clone)]
struct Row {
    first: usize,
    entries: Vec<i64>,
}

impl Matrix {
    /// Each entry times 2 to the `shift` of its row and column.
    pub fn of(rows: &[Vec<Interval>], width: usize, shift: impl Fn(usize, usize) -> isize) -> Self {
        let entries = || {
            let all = (0..rows.len()).flat_map(|i| (0..width).map(move |j| (i, j, &rows[i][j])));
            all.filter(|(.., entry)| !entry.is_zero())
        };
        let top = entries().filter_map(|(i, j, entry)| Some(magnitude(entry)? + shift(i, j))).max();
        let exponent = top.map_or(0, |top| top + 1 - BITS);
        let (mut whole, mut spread) = (vec![vec![0; width]; rows.len()], Rational::ZERO);
        for (i, j, entry) in entries() {
            let floor = floor(&entry.lower, exponent - shift(i, j));
            whole[i][j] = floor.try_into().expect("the exponent leaves room");
            if entry.as_point().is_none() {
                spread = spread.max(entry.width() * two_to(shift(i, j)));
            }
        }
        let error = (two_to(exponent) + spread) * root(entries().count());
        Self { rows: whole.into_iter().map(Row::of).collect(), width, exponent, error }
    }

    /// Exactly these numbers times 2 to the `from`, rounded toward zero to a multiple of 2 to the
    /// `to`. That leaves each entry within one unit, which is the caller's to account for.
    fn rounded(raw: Vec<Vec<i128>>, width: usize, from: isize, to: isize) -> Result<Self, Fault> {
        let places = (to - from).unsigned_abs().min(127);
        let entry = |value: i128| {
            let size = value.unsigned_abs();
            let size = if to >= from { size >> places } else { size.saturating_mul(1 << places) };
            let size = i64::try_from(size).ok().filter(|size| size >> BITS == 0)?;
            Some(if value < 0 { -size } else { size })
        };
        let row = |row: Vec<i128>| row.into_iter().map(entry).collect::<Option<_>>().map(Row::of);
        let rows = raw.into_iter().map(row).collect::<Option<_>>().ok_or(Fault::TooLarge)?;
        Ok(Self { rows, width, exponent: to, error: Rational::ZERO })
    }

    pub fn identity(size: usize, exponent: isize) -> Result<Self, Fault> {
        let raw = (0..size).map(|i| (0..size).map(|j| (i == j).into()).collect()).collect();
        Self::rounded(raw, size, 0, exponent)
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// In units of 2 to the exponent.
    pub fn entry(&self, row: usize, column: usize) -> i128 {
        let Row { first, entries } = &self.rows[row];
        column.checked_sub(*first).and_then(|at| entries.get(at)).map_or(0, |it| (*it).into())
    }

    /// A matrix with the same exponent and error, from entries of matrices with that exponent.
    pub fn like(&self, size: [usize; 2], entry: impl Fn(usize, usize) -> i128) -> Self {
        let short = |i, j| i64::try_from(entry(i, j)).expect("it is an entry");
        let rows = (0..size[0]).map(|i| Row::of((0..size[1]).map(|j| short(i, j)).collect()));
        Self { rows: rows.collect(), width: size[1], error: self.error.clone(), ..*self }
    }

    pub fn transposed(&self) -> Self {
        self.like([self.width, self.height()], |i, j| self.entry(j, i))
    }

    pub fn part(&self, rows: Range<usize>) -> Self {
        Self { rows: self.rows[rows].to_vec(), error: self.error.clone(), ..*self }
    }

    /// `self` times the transpose of `other`, exactly, in the product of their units.
    pub fn dots(&self, other: &Self) -> Vec<Vec<i128>> {
        self.rows.iter().map(|a| other.rows.iter().map(|b| a.dot(b)).collect()).collect()
    }

    /// [`Self::dots`], with each entry within one unit of 2 to the `exponent`. Errors are ignored.
    pub fn stepped(&self, other: &Self, exponent: isize) -> Result<Self, Fault> {
        Self::rounded(self.dots(other), other.height(), self.exponent + other.exponent, exponent)
    }

    /// `self` times the transpose of `other`.
    pub fn by(&self, other: &Self) -> Self {
        let (raw, from) = (self.dots(other), self.exponent + other.exponent);
        let top = raw.iter().flatten().map(|it| it.unsigned_abs().bit_len()).max().unwrap_or(0);
        let to = from + top as isize - BITS;
        let rounding = two_to(to) * root(raw.iter().flatten().filter(|it| **it != 0).count());
        let carried = self.norm() * &other.error + &self.error * other.norm();
        let product = Self::rounded(raw, other.height(), from, to).expect("there is room");
        Self { error: (carried + rounding).round_up(16), ..product }
    }

    /// `self` plus `sign` times `other`, with each entry within two units of 2 to the `exponent`.
    /// Errors are ignored.
    pub fn plus(&self, sign: i128, other: &Self, exponent: isize) -> Result<Self, Fault> {
        let (a, b) = (self.in_units(exponent)?, other.in_units(exponent)?);
        let row = |i| (0..a.width).map(|j| a.entry(i, j) + sign * b.entry(i, j)).collect();
        Self::rounded((0..a.height()).map(row).collect(), a.width, exponent, exponent)
    }

    fn in_units(&self, exponent: isize) -> Result<Self, Fault> {
        let row = |i| (0..self.width).map(|j| self.entry(i, j)).collect();
        Self::rounded((0..self.height()).map(row).collect(), self.width, self.exponent, exponent)
    }

    pub fn at_exponent(&self, exponent: isize) -> Result<Self, Fault> {
        let error = &self.error + two_to(exponent) * root(self.count());
        Ok(Self { error, ..self.in_units(exponent)? })
    }

    /// No less than the distance between the matrices that the two stand for.
    pub fn distance(&self, other: &Self) -> Rational {
        let exponent = self.exponent.max(other.exponent) + 1;
        let difference = self.plus(-1, other, exponent).expect("there is room");
        let rounding = two_to(exponent) * (root(self.count()) + root(other.count()));
        difference.norm() + rounding + &self.error + &other.error
    }

    /// No less than the norm of the matrix that it stands for.
    pub fn norm(&self) -> Rational {
        let squares = self.rows.iter().map(|row| UBig::from(row.dot(row).unsigned_abs())).sum();
        upper_root(squares) * two_to(self.exponent) + &self.error
    }

    /// No less than the Euclidean length of a part of a row, in units, with errors ignored.
    pub fn length(&self, row: usize, columns: Range<usize>) -> i128 {
        let squares: i128 = columns.map(|column| self.entry(row, column).pow(2)).sum();
        squares.isqrt() + i128::from(squares != 0)
    }

    /// No less than the norm, with errors ignored: ‖M‖² is at most the largest row sum of |MᵀM|.
    /// It is the norm itself if the columns are orthogonal.
    pub fn stretch(&self) -> Rational {
        let columns = self.transposed();
        let sum = |row: Vec<i128>| row.iter().map(|it| UBig::from(it.unsigned_abs())).sum();
        let largest = columns.dots(&columns).into_iter().map(sum).max().unwrap_or_default();
        upper_root(largest) * two_to(self.exponent)
    }

    /// No less than the number of entries that are not zero.
    fn count(&self) -> usize {
        self.rows.iter().map(|row| row.entries.len()).sum()
    }
}

impl Row {
    fn of(mut entries: Vec<i64>) -> Self {
        entries.truncate(entries.iter().rposition(|it| *it != 0).map_or(0, |last| last + 1));
        let first = entries.iter().position(|it| *it != 0).unwrap_or(0);
        entries.drain(..first);
        Self { first, entries }
    }

    fn dot(&self, other: &Self) -> i128 {
        let first = self.first.max(other.first);
        let [a, b] = [self, other].map(|it| it.entries.get(first - it.first..).unwrap_or(&[]));
        a.iter().zip(b).map(|(a, b)| i128::from(*a) * i128::from(*b)).sum()
    }
}

/// The base 2 logarithm of the larger end, to within 1. `None` for zero.
pub fn magnitude(value: &Interval) -> Option<isize> {
    let ends = [&value.lower, &value.upper].into_iter();
    ends.filter(|end| !end.is_zero()).map(Rational::magnitude).max()
}

pub fn two_to(exponent: isize) -> Rational {
    Rational::from(2).pow(exponent)
}

pub fn whole(value: i128) -> Rational {
    Rational::from_parts(value.into(), UBig::ONE)
}

/// How many times 2 to the `exponent` goes into the value, rounded down.
pub fn floor(value: &Rational, exponent: isize) -> IBig {
    let (top, bottom) = (value.numerator(), IBig::from(value.denominator().clone()));
    let (up, down) = ((-exponent).max(0) as usize, exponent.max(0) as usize);
    dashu_base::DivEuclid::div_euclid(top << up, bottom << down)
}

/// No less than the square root.
pub fn root(count: usize) -> Rational {
    upper_root(count.into())
}

fn upper_root(value: UBig) -> Rational {
    let extra = UBig::from(u8::from(!value.is_zero()));
    Rational::from_parts((value.sqrt() + extra).into(), UBig::ONE)
}
