//! Binary floating point of any length and range, with an estimate of its own error.
//!
//! It is whole-number arithmetic, so every machine gets the same digits. And it floats, so a change
//! of units changes no relative error.

use dashu_int::{IBig, UBig, ops::BitTest};
use opacert_model::Rational;

/// Smaller numbers are raised to about 2 to this power. They keep their sign, and stay negligible.
const LEAST_SIZE: i64 = -(1 << 16);
/// The estimate of the error follows the largest term alone, so it may be this many bits too low.
const GUARD_BITS: i64 = 24;

/// The bits of a limb. They leave an `i128` room for [`MOST_PRODUCTS`] products of two limbs.
pub(crate) const LIMB: i64 = 54;
pub(crate) const MOST_PRODUCTS: usize = 1 << 18;
/// For the products of low limbs that are left out, of which there are about as many as limbs.
pub(crate) const SPARE_BITS: i64 = 8;

/// Σ `limbs[i]` · 2^(LIMB (`place` − i)), give or take about `2^error`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ball {
    /// All have the value's sign, and the first is not zero.
    pub limbs: Vec<i64>,
    pub place: i64,
    pub error: i64,
    /// The value and the error are both at most 2 to this power.
    pub size: i64,
}

impl Ball {
    fn new(limbs: Vec<i64>, place: i64, error: i64) -> Self {
        let size = limbs.split_first().map_or(error, |(first, rest)| {
            let is_whole = rest.iter().all(|limb| *limb == 0);
            let above = first.unsigned_abs() - u64::from(is_whole);
            error.max(LIMB * place + i64::from(u64::BITS - above.leading_zeros()))
        });
        let raise = (LEAST_SIZE - size).max(0) / LIMB;
        Self { limbs, place: place + raise, error: error + LIMB * raise, size: size + LIMB * raise }
    }

    /// `None` stands for an exact zero, here and in all matrices of balls. A short whole number
    /// gets few limbs, and so is quick to multiply by.
    pub fn of(value: &Rational, bits: i64) -> Option<Self> {
        let error = binary_size(value)? - bits;
        let last = error.div_euclid(LIMB) - 1;
        let scaled = (value.abs() * Rational::from(2).pow((-LIMB * last) as isize)).floor();
        let (whole, sign) = (scaled.numerator(), if value.is_negative() { -1 } else { 1 });
        let first = (whole.bit_len() - 1) / LIMB as usize;
        let limb = |index| (whole >> (index * LIMB as usize)) & IBig::from((1_i64 << LIMB) - 1);
        let limbs = (whole.trailing_zeros()? / LIMB as usize..=first).rev().map(limb);
        let limbs = limbs.map(|it| sign * i64::try_from(it).expect("it is masked")).collect();
        Some(Self::new(limbs, last + first as i64, error))
    }

    /// The sum of the pairs' products, to so many bits of the largest.
    ///
    /// It is long multiplication into one row of columns, with the carries left for the end. The
    /// shorter factor should come first.
    pub fn dot<'a>(
        pairs: impl Iterator<Item = (&'a Self, &'a Self)> + Clone,
        bits: i64,
    ) -> Option<Self> {
        let (mut count, mut top, mut error) = (0, i64::MIN, i64::MIN);
        for (a, b) in pairs.clone() {
            (count, top) = (count + 1, top.max(a.size + b.size));
            error = error.max(a.size + b.error).max(b.size + a.error);
        }
        let length = (count > 0).then_some(limbs_for(bits))?;
        assert!(count * (length + 1) <= MOST_PRODUCTS, "a column could overflow");
        // The first column takes carries alone. What is dropped of a product, or of the sum, is
        // about 2^(−LIMB (length − 1)) of it or less.
        let (first, lowest) = (top.div_euclid(LIMB) + 1, length + 2);
        let mut columns = vec![0_i128; lowest + length + 1];
        for (a, b) in pairs.filter(|(a, b)| !a.limbs.is_empty() && !b.limbs.is_empty()) {
            let offset = (first - a.place - b.place) as usize;
            let Some(columns) = columns.get_mut(offset..=offset + length) else { continue };
            for (shift, this) in (0..=length).zip(&a.limbs) {
                for (column, that) in columns[shift..].iter_mut().zip(&b.limbs) {
                    *column += i128::from(*this) * i128::from(*that);
                }
            }
        }
        Some(Self::of_columns(columns, first, error.max(top - bits), bits))
    }

    /// The sum of the columns of a long multiplication, the first of which has that `place`.
    pub fn of_columns(mut columns: Vec<i128>, place: i64, error: i64, bits: i64) -> Self {
        let sign = carry(&mut columns);
        let zeros = columns.iter().take_while(|column| **column == 0).count();
        let limbs = columns[zeros..].iter().take(limbs_for(bits));
        Self::new(limbs.map(|column| sign * *column as i64).collect(), place - zeros as i64, error)
    }

    /// With twice the error, as where both factors of a product bring the same one.
    pub fn blurred(self) -> Self {
        Self::new(self.limbs, self.place, self.error + 1)
    }

    pub fn is_lost_in(&self, sum: &Self) -> bool {
        self.size <= sum.error
    }

    /// Whether it is surely not zero, and so many of its bits are known.
    pub fn has_bits(&self, bits: i64) -> bool {
        self.size - self.error > bits + GUARD_BITS
    }

    pub fn middle(&self) -> Rational {
        let whole = self.limbs.iter().fold(IBig::ZERO, |sum, limb| (sum << LIMB as usize) + limb);
        let last = self.place + 1 - self.limbs.len() as i64;
        Rational::from_parts(whole, UBig::ONE) * Rational::from(2).pow((LIMB * last) as isize)
    }
}

/// The first limb may hold a single bit, so the others must hold all that are asked for.
fn limbs_for(bits: i64) -> usize {
    ((bits + SPARE_BITS) / LIMB) as usize + 2
}

/// Turns the columns of a sum into the limbs of its absolute value, and returns its sign.
fn carry(columns: &mut [i128]) -> i64 {
    for index in (1..columns.len()).rev() {
        columns[index - 1] += columns[index] >> LIMB;
        columns[index] &= (1 << LIMB) - 1;
    }
    if columns[0] >= 0 {
        return 1;
    }
    columns.iter_mut().for_each(|column| *column = -*column);
    -carry(columns)
}

/// The base 2 logarithm of the absolute value, to within 1.
pub(crate) fn binary_size(value: &Rational) -> Option<i64> {
    let (above, below) = (value.numerator().bit_len(), value.denominator().bit_len());
    (!value.is_zero()).then_some(above as i64 - below as i64)
}
