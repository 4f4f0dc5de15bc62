//! Binary floating point of any length and range, with an estimate of its own error.
//!
//! It is whole-number arithmetic, so every machine gets the same digits. And it floats, so a change
//! of units changes no relative error.

use dashu_int::{IBig, UBig, Word, ops::BitTest};
use opacert_model::Rational;

/// Smaller numbers are raised to about 2 to this power. They keep their sign, and stay negligible.
const LEAST_SIZE: i64 = -(1 << 16);
/// The estimate of the error follows the largest term alone, so it may be this many bits too low.
const GUARD_BITS: i64 = 24;

const WORD: i64 = Word::BITS as i64;

/// `mantissa · 2^exponent`, give or take about `2^error`. The exponent is a multiple of [`WORD`].
#[derive(Clone, Debug, PartialEq)]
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
        let raise = whole_words((LEAST_SIZE - size).max(0));
        Self { mantissa, exponent: exponent + raise, error: error + raise, size: size + raise }
    }

    /// `None` stands for an exact zero, here and in all matrices of balls.
    pub fn of(value: &Rational, bits: i64) -> Option<Self> {
        let error = binary_size(value)? - bits;
        let exponent = whole_words(error);
        let scaled = (value * Rational::from(2).pow(-exponent as isize)).floor();
        Some(Self::new(scaled.numerator().clone(), exponent, error))
    }

    /// The sum of the pairs' products, to so many bits of the largest.
    ///
    /// It is long multiplication into one row of columns, which allocates nothing for a product.
    pub fn dot<'a>(
        pairs: impl Iterator<Item = (&'a Self, &'a Self)> + Clone,
        bits: i64,
    ) -> Option<Self> {
        let top = pairs.clone().map(|(a, b)| a.size + b.size).max()?;
        // What lies below the first column is dropped, and cannot add up to a whole second one.
        let (unit, mut error) = (whole_words(top - bits) - 2 * WORD, top - bits);
        let mut columns = vec![0_i128; ((top - unit) / WORD + 3) as usize];
        for (a, b) in pairs.filter(|(a, b)| a.size + b.size > unit) {
            error = error.max(a.size + b.error).max(b.size + a.error);
            let ((sign, these), (other, those)) =
                (a.mantissa.as_sign_words(), b.mantissa.as_sign_words());
            let (sign, first) =
                (if sign == other { 1 } else { -1 }, (a.exponent + b.exponent - unit) / WORD);
            for (this, place) in these.iter().zip(first..) {
                for (that, place) in those.iter().zip(place..).skip((-place).max(0) as usize) {
                    let product = u128::from(*this) * u128::from(*that);
                    columns[place as usize] += sign * i128::from(product as Word);
                    columns[place as usize + 1] += sign * (product >> WORD) as i128;
                }
            }
        }
        let sum = columns.into_iter().rfold(IBig::ZERO, |sum, it| (sum << WORD as usize) + it);
        Some(Self::new(sum >> (2 * WORD) as usize, unit + 2 * WORD, error))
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

fn whole_words(bits: i64) -> i64 {
    bits.div_euclid(WORD) * WORD
}
