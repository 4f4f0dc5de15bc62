//! Intervals whose ends are whole numbers times one power of two.

use std::ops::{Add, Mul, Neg, Sub};

use opacert_model::{Interval, Rational};

/// Ends are scaled to this many bits, so that sums of some products fit in 127.
pub(super) const BITS: i32 = 60;
/// Smaller numbers are rounded outward to this power of two, and larger ones than its reciprocal are refused.
pub(super) const LEAST_EXPONENT: i32 = -(1 << 14);

/// From `lower` to `upper`, times 2 to the `exponent`. Neither end is above 2⁶⁰ in size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    lower: i64,
    upper: i64,
    exponent: i32,
}

/// `value` over 2 to the `shift`, rounded down. The result must fit.
pub(super) fn floor(value: i128, shift: i32) -> i128 {
    if shift < 0 { value << -shift } else { value >> shift.min(127) }
}

pub(super) fn ceil(value: i128, shift: i32) -> i128 {
    -floor(-value, shift)
}

/// By how many bits a number of that size must be shifted down, to have [`BITS`] of them.
pub(super) fn excess(size: u128, exponent: i32) -> i32 {
    (128 - size.leading_zeros() as i32 - BITS).max(LEAST_EXPONENT - exponent)
}

impl Span {
    pub const ZERO: Self = Self { lower: 0, upper: 0, exponent: LEAST_EXPONENT };
    pub const ONE: Self =
        Self { lower: 1 << (BITS - 1), upper: 1 << (BITS - 1), exponent: 1 - BITS };
    pub(super) const HALF: Self = Self { exponent: -BITS, ..Self::ONE };
    pub(super) const ZERO_TO_ONE: Self = Self { lower: 0, ..Self::ONE };

    /// `lower` is at most `upper`.
    pub fn new(lower: i128, upper: i128, exponent: i32) -> Self {
        let size = lower.unsigned_abs() | upper.unsigned_abs();
        if size == 0 {
            return Self::ZERO;
        }
        let shift = excess(size, exponent);
        let (lower, upper) = (floor(lower, shift) as i64, ceil(upper, shift) as i64);
        Self { lower, upper, exponent: exponent + shift }
    }

    /// The same for ends of less than 2⁶³ in size, in a third of the time.
    fn short(lower: i64, upper: i64, exponent: i32) -> Self {
        let zeros = (lower.unsigned_abs() | upper.unsigned_abs()).leading_zeros() as i32;
        let shift = 64 - zeros - BITS;
        if zeros == 64 || exponent + shift < LEAST_EXPONENT {
            return Self::new(lower.into(), upper.into(), exponent);
        }
        let [lower, below] = [lower, -upper].map(|end| (end << (zeros - 1)) >> (63 - BITS));
        Self { lower, upper: -below, exponent: exponent + shift }
    }

    pub fn point(value: i128, exponent: i32) -> Self {
        Self::new(value, value, exponent)
    }

    /// The ends, and the exponent.
    pub fn parts(self) -> (i64, i64, i32) {
        (self.lower, self.upper, self.exponent)
    }

    /// The ends in units of 2 to that power, rounded outward.
    pub(super) fn at(self, exponent: i32) -> (i128, i128) {
        let shift = exponent - self.exponent;
        assert!(shift >= -64, "the ends would not fit");
        (floor(self.lower.into(), shift), ceil(self.upper.into(), shift))
    }

    /// The ends of both, in one unit.
    fn beside(self, other: Self) -> ((i128, i128), (i128, i128), i32) {
        let exponent = self.exponent.max(other.exponent) - 64;
        (self.at(exponent), other.at(exponent), exponent)
    }

    /// The same with the places of the larger alone, which is all that a sum or a hull keeps.
    fn roughly_beside(self, other: Self) -> ((i64, i64), (i64, i64), i32) {
        let exponent = self.exponent.max(other.exponent) - 1;
        let [a, b] = [self, other].map(|it| {
            let shift = (exponent + 1 - it.exponent).min(63);
            ((it.lower << 1) >> shift, -((-it.upper << 1) >> shift))
        });
        (a, b, exponent)
    }

    pub fn lower(self) -> Self {
        Self::short(self.lower, self.lower, self.exponent)
    }

    pub fn upper(self) -> Self {
        Self::short(self.upper, self.upper, self.exponent)
    }

    /// A single number near the middle.
    pub fn middle(self) -> Self {
        let middle = (self.lower + self.upper) >> 1;
        Self::short(middle, middle, self.exponent)
    }

    pub(super) fn is_point(self) -> bool {
        self.lower == self.upper
    }

    pub fn is_at_least_zero(self) -> bool {
        self.lower >= 0
    }

    pub(super) fn is_above_zero(self) -> bool {
        self.lower > 0
    }

    /// Whether each of its numbers is surely at most each of the other's.
    pub fn is_at_most(self, other: Self) -> bool {
        (other - self).is_at_least_zero()
    }

    pub fn contains(self, other: Self) -> bool {
        self.lower().is_at_most(other) && other.is_at_most(self.upper())
    }

    pub fn hull(self, other: Self) -> Self {
        let (a, b, exponent) = self.roughly_beside(other);
        Self::short(a.0.min(b.0), a.1.max(b.1), exponent)
    }

    /// Holds what is in both. `None` only if nothing is.
    pub fn meet(self, other: Self) -> Option<Self> {
        let (a, b, exponent) = self.beside(other);
        let (lower, upper) = (a.0.max(b.0), a.1.min(b.1));
        (lower <= upper).then(|| Self::new(lower, upper, exponent))
    }

    /// The larger of a number from each.
    pub(super) fn max(self, other: Self) -> Self {
        let (a, b, exponent) = self.beside(other);
        Self::new(a.0.max(b.0), a.1.max(b.1), exponent)
    }

    pub(super) fn squared(self) -> Self {
        let (least, most) = (self.lower.max(-self.upper).max(0), self.upper.max(-self.lower));
        let size = Self { lower: least, upper: most, ..self };
        size * size
    }

    /// `None` unless it is above zero.
    pub(super) fn reciprocal(self) -> Option<Self> {
        let over = |end: i64| (1 << 120) / i128::from(end);
        self.is_above_zero()
            .then(|| Self::new(over(self.upper), over(self.lower) + 1, -120 - self.exponent))
    }

    /// A single number near the quotient of the middles, or zero. Nothing may rest on its value.
    pub(super) fn roughly_over(self, other: Self) -> Self {
        let (above, below) = (self.middle(), other.middle());
        let quotient = (i128::from(above.lower) << 64).checked_div(below.lower.into());
        Self::point(quotient.unwrap_or(0), above.exponent - 64 - below.exponent).middle()
    }

    pub(super) fn is_too_large(self) -> bool {
        self.exponent > -LEAST_EXPONENT
    }

    pub fn exactly(self) -> Interval {
        let unit = Rational::from(2).pow(self.exponent as isize);
        Interval::between(self.lower.into(), self.upper.into()).scaled(&unit)
    }
}

impl From<&Rational> for Span {
    fn from(number: &Rational) -> Self {
        let exponent = number.magnitude() - BITS as isize;
        let scaled = number * Rational::from(2).pow(-exponent);
        let [down, up] =
            [&scaled, &-&scaled].map(|it| it.floor().to_integer().expect("it has 61 bits"));
        Self::new(down.into(), (-up).into(), exponent.try_into().expect("numbers have a limit"))
    }
}

impl From<&Interval> for Span {
    fn from(interval: &Interval) -> Self {
        Self::from(&interval.lower).hull(Self::from(&interval.upper))
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b, exponent) = self.roughly_beside(other);
        Self::short(a.0 + b.0, a.1 + b.1, exponent)
    }
}

impl Neg for Span {
    type Output = Self;

    fn neg(self) -> Self {
        Self { lower: -self.upper, upper: -self.lower, ..self }
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Span {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let times = |a: i64, b: i64| i128::from(a) * i128::from(b);
        let [a, b] = [self.lower, self.upper].map(|end| times(end, other.lower));
        let [c, d] = [self.lower, self.upper].map(|end| times(end, other.upper));
        let (lower, upper) = (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
        Self::new(lower, upper, [self, other].iter().map(|it| it.exponent).sum())
    }
}
