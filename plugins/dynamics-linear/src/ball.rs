//! Binary floating point of any length and range, with an estimate of its own error.
//!
//! It is whole-number arithmetic, so every machine gets the same digits. And it floats, so a change
//! of units changes no relative error.

use dashu_int::{IBig, UBig, ops::BitTest};
use opacert_model::Rational;

/// Smaller numbers are raised to 2 to this power. They keep their sign, and stay negligible.
const LEAST_SIZE: i64 = -(1 << 16);
/// The estimate of the error follows the largest term alone, so it may be this many bits too low.
const GUARD_BITS: i64 = 24;

/// `mantissa · 2^exponent`, give or take about `2^error`.
#[derive(Clone)]
pub(crate) struct Ball {
    mantissa: IBig,
    exponent: i64,
    error: i64,
    /// The value and the error are both at most 2 to this power.
    size: i64,
}

impl Ball {
    fn new(mantissa: IBig, exponent: i64, error: i64) -> Self {
        let is_power_of_two =
            mantissa.trailing_zeros().is_some_and(|it| it + 1 == mantissa.bit_len());
        let size = error.max(exponent + mantissa.bit_len() as i64 - i64::from(is_power_of_two));
        let raise = (LEAST_SIZE - size).max(0);
        Self { mantissa, exponent: exponent + raise, error: error + raise, size: size + raise }
    }

    /// `None` stands for an exact zero, here and in all matrices of balls.
    pub fn of(value: &Rational, bits: i64) -> Option<Self> {
        let exponent = binary_size(value)? - bits;
        let scaled = (value * Rational::from(2).pow(-exponent as isize)).floor();
        Some(Self::new(scaled.numerator().clone(), exponent, exponent))
    }

    /// The sum of the pairs' products, to so many bits of the largest.
    pub fn dot<'a>(
        pairs: impl Iterator<Item = (&'a Self, &'a Self)> + Clone,
        bits: i64,
    ) -> Option<Self> {
        let unit = pairs.clone().map(|(a, b)| a.size + b.size).max()? - bits;
        let (mut sum, mut error) = (IBig::ZERO, unit);
        for (a, b) in pairs.filter(|(a, b)| a.size + b.size > unit) {
            let (product, shift) = (&a.mantissa * &b.mantissa, a.exponent + b.exponent - unit);
            let places = shift.unsigned_abs() as usize;
            sum += if shift < 0 { product >> places } else { product << places };
            error = error.max(a.size + b.error).max(b.size + a.error);
        }
        Some(Self::new(sum, unit, error))
    }

    /// With twice the error, as where both factors of a product bring the same one.
    pub fn blurred(self) -> Self {
        Self::new(self.mantissa, self.exponent, self.error + 1)
    }

    pub fn size(&self) -> i64 {
        self.size
    }

    pub fn is_lost_in(&self, sum: &Self) -> bool {
        self.size <= sum.error
    }

    /// Whether it is surely not zero, and so many of its bits are known.
    pub fn has_bits(&self, bits: i64) -> bool {
        self.size - self.error > bits + GUARD_BITS
    }

    pub fn middle(&self) -> Rational {
        Rational::from_parts(self.mantissa.clone(), UBig::ONE)
            * Rational::from(2).pow(self.exponent as isize)
    }
}

/// The base 2 logarithm of the absolute value, to within 1.
pub(crate) fn binary_size(value: &Rational) -> Option<i64> {
    let (above, below) = (value.numerator().bit_len(), value.denominator().bit_len());
    (!value.is_zero()).then_some(above as i64 - below as i64)
}
