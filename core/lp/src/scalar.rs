//! The two kinds of number that the simplex method runs on.

use std::ops::{Add, Div, Mul, Neg};

use opacert_model::Rational;

pub trait Scalar:
    Clone
    + PartialOrd
    + Send
    + Sync
    + Neg<Output = Self>
    + for<'a> Add<&'a Self, Output = Self>
    + for<'a> Mul<&'a Self, Output = Self>
    + for<'a> Div<&'a Self, Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    /// Violations and reduced costs up to this count as none.
    const TOLERANCE: Self;
    /// No pivot is smaller than this.
    const SMALLEST_PIVOT: Self;
    const EXACT: bool;

    fn from_ratio(numerator: i64, denominator: u64) -> Self;
    /// Zero, or rounding noise that is better dropped to keep the basis sparse.
    fn is_negligible(&self) -> bool;
    /// `target += factor · source`.
    fn add_multiple(target: &mut [Self], factor: &Self, source: &[Self]);
    /// What [`Self::add_multiple`] takes, in nominal nanoseconds.
    fn work_of_multiple(factor: &Self, source: &[Self]) -> u64;

    /// The sum of weight × value.
    fn dot(weights: &[(usize, Self)], values: &[Self]) -> Self {
        weights.iter().fold(Self::ZERO, |sum, (at, weight)| sum + &weight.times(&values[*at]))
    }

    fn plus(&self, other: &Self) -> Self {
        self.clone() + other
    }

    fn times(&self, other: &Self) -> Self {
        self.clone() * other
    }

    fn over(&self, other: &Self) -> Self {
        self.clone() / other
    }

    fn negated(&self) -> Self {
        -self.clone()
    }

    fn size(&self) -> Self {
        if *self < Self::ZERO { self.negated() } else { self.clone() }
    }
}

impl Scalar for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const TOLERANCE: Self = 1e-10;
    const SMALLEST_PIVOT: Self = 1e-9;
    const EXACT: bool = false;

    fn from_ratio(numerator: i64, denominator: u64) -> Self {
        numerator as f64 / denominator as f64
    }

    fn is_negligible(&self) -> bool {
        self.abs() < 1e-15
    }

    #[inline]
    fn add_multiple(target: &mut [Self], factor: &Self, source: &[Self]) {
        target.iter_mut().zip(source).for_each(|(entry, value)| *entry += factor * value);
    }

    fn work_of_multiple(_: &Self, source: &[Self]) -> u64 {
        10 + source.len() as u64 / 2
    }

    /// In four sums, so that no addition waits for the one before.
    #[inline]
    fn dot(weights: &[(usize, Self)], values: &[Self]) -> Self {
        let times = |(column, weight): &(usize, f64)| weight * values[*column];
        let (chunks, rest) = weights.as_chunks::<4>();
        let sums = chunks.iter().fold([0.0; 4], |sums, chunk| {
            std::array::from_fn(|lane| sums[lane] + times(&chunk[lane]))
        });
        rest.iter().fold((sums[0] + sums[1]) + (sums[2] + sums[3]), |sum, entry| sum + times(entry))
    }
}

impl Scalar for Rational {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;
    const TOLERANCE: Self = Self::ZERO;
    const SMALLEST_PIVOT: Self = Self::ZERO;
    const EXACT: bool = true;

    fn from_ratio(numerator: i64, denominator: u64) -> Self {
        Self::new(numerator, denominator)
    }

    fn is_negligible(&self) -> bool {
        self.is_zero()
    }

    fn add_multiple(target: &mut [Self], factor: &Self, source: &[Self]) {
        let pairs = target.iter_mut().zip(source).filter(|(_, value)| !value.is_zero());
        pairs.for_each(|(entry, value)| *entry += factor * value);
    }

    /// Most of it goes into greatest common divisors, which are quadratic in the length.
    fn work_of_multiple(factor: &Self, source: &[Self]) -> u64 {
        let words = |value: &Self| ((factor.bits() + value.bits()) / 128 + 1) as u64;
        let sizes = source.iter().filter(|value| !value.is_zero()).map(words);
        sizes.map(|words| words * (1200 + 20 * words)).sum()
    }
}
