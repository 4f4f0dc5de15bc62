//! Exact rational numbers.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::str::FromStr;

use dashu_base::{Abs, BitTest, DivRem, Gcd, Sign, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// An exact rational number. It prints as a decimal where that is exact, and otherwise as `a/b`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rational(pub(crate) RBig);

/// Why a text is not a number.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("not a number")]
    Malformed,
    #[error("a number's exponent may be at most {}", Rational::MAX_EXPONENT)]
    ExponentTooLarge,
    #[error("a number may have at most {} characters", Rational::MAX_LENGTH)]
    TooLong,
    #[error("division by zero")]
    ZeroDenominator,
}

impl Rational {
    pub const ZERO: Self = Self(RBig::ZERO);
    pub const ONE: Self = Self(RBig::ONE);
    /// The largest decimal exponent that is read: `1e999999999` would fill the memory.
    pub const MAX_EXPONENT: u64 = 10_000;
    pub const MAX_LENGTH: usize = 100_000;

    /// # Panics
    /// If the denominator is zero.
    pub fn new(numerator: i64, denominator: u64) -> Self {
        Self::from_parts(numerator.into(), denominator.into())
    }

    /// # Panics
    /// If the denominator is zero.
    pub fn from_parts(numerator: IBig, denominator: UBig) -> Self {
        Self(RBig::from_parts(numerator, denominator))
    }

    pub fn numerator(&self) -> &IBig {
        self.0.numerator()
    }

    pub fn denominator(&self) -> &UBig {
        self.0.denominator()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn is_positive(&self) -> bool {
        !self.is_zero() && !self.is_negative()
    }

    pub fn is_negative(&self) -> bool {
        self.0.sign() == Sign::Negative
    }

    pub fn is_integer(&self) -> bool {
        self.0.is_int()
    }

    pub fn to_integer(&self) -> Option<i64> {
        self.is_integer().then(|| i64::try_from(self.numerator()).ok())?
    }

    pub fn abs(&self) -> Self {
        Self(self.0.clone().abs())
    }

    pub fn floor(&self) -> Self {
        Self(self.0.floor().into())
    }

    /// # Panics
    /// If zero is raised to a negative power.
    pub fn pow(&self, exponent: isize) -> Self {
        Self(self.0.pow(exponent))
    }

    /// The sum of the pairs' products. It is kept over a common denominator and reduced once, since
    /// reducing is most of the work.
    pub fn dot<'a>(pairs: impl IntoIterator<Item = (&'a Self, &'a Self)>) -> Self {
        let (mut above, mut below) = (IBig::ZERO, UBig::ONE);
        for (a, b) in pairs.into_iter().filter(|(a, b)| !a.is_zero() && !b.is_zero()) {
            let own = a.denominator() * b.denominator();
            let (mut factor, rest) = (&below).div_rem(&own);
            if !rest.is_zero() {
                let shared = rest.gcd(&own);
                let missing = own / &shared;
                factor = &below / shared;
                above *= &missing;
                below *= missing;
            }
            above += a.numerator() * b.numerator() * factor;
        }
        Self::from_parts(above, below)
    }

    /// The size of the numerator and the denominator together.
    pub fn bits(&self) -> usize {
        self.numerator().bit_len() + self.denominator().bit_len()
    }

    /// The base 2 logarithm of the absolute value, to within 1.
    pub fn magnitude(&self) -> isize {
        self.numerator().unsigned_abs().bit_len() as isize - self.denominator().bit_len() as isize
    }

    /// A binary fraction of about `bits` significant bits that is no larger.
    pub fn round_down(&self, bits: usize) -> Self {
        let unit = Self::from(2).pow(self.magnitude() - bits as isize);
        (self / &unit).floor() * unit
    }

    /// A binary fraction of about `bits` significant bits that is no smaller.
    pub fn round_up(&self, bits: usize) -> Self {
        -(-self).round_down(bits)
    }

    /// The float's exact value, or `None` if it is not finite.
    pub fn from_f64(value: f64) -> Option<Self> {
        RBig::try_from(value).ok().map(Self)
    }

    /// The float rounded to so many significant decimal digits, or `None` if it is not finite.
    pub fn from_f64_rounded(value: f64, digits: usize) -> Option<Self> {
        format!("{value:.*e}", digits.saturating_sub(1)).parse().ok()
    }

    /// The nearest float. For searching and printing, never for deciding.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().value()
    }

    /// The number as a decimal, if it has one that ends.
    pub fn to_decimal(&self) -> Option<String> {
        let twos = self.denominator().trailing_zeros()?;
        let mut rest = self.denominator() >> twos;
        let fives = rest.remove(&UBig::from(5u8))?;
        if !rest.is_one() {
            return None;
        }
        let places = twos.max(fives);
        let scale = UBig::from(10u8).pow(places) / self.denominator();
        let digits = (self.numerator().unsigned_abs() * scale).to_string();
        let padded = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = padded.split_at(padded.len() - places);
        let sign = if self.is_negative() { "-" } else { "" };
        Some(if places == 0 {
            format!("{sign}{whole}")
        } else {
            format!("{sign}{whole}.{fraction}")
        })
    }
}

/// Reads a decimal (`-1.5`, `.5`, `1e-3`) or a quotient of two (`1/30`).
impl FromStr for Rational {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        if text.len() > Self::MAX_LENGTH {
            return Err(NumberError::TooLong);
        }
        let Some((above, below)) = text.split_once('/') else { return decimal(text) };
        let below = decimal(below)?;
        if below.is_zero() {
            Err(NumberError::ZeroDenominator)
        } else {
            Ok(decimal(above)? / below)
        }
    }
}

fn decimal(text: &str) -> Result<Rational, NumberError> {
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if exponent_digits.is_empty() || ![whole, fraction, exponent_digits].into_iter().all(all_digits)
    {
        return Err(NumberError::Malformed);
    }
    let exponent = exponent
        .parse::<isize>()
        .ok()
        .filter(|exponent| exponent.unsigned_abs() as u64 <= Rational::MAX_EXPONENT)
        .ok_or(NumberError::ExponentTooLarge)?;
    let digits: IBig = [whole, fraction].concat().parse().map_err(|_| NumberError::Malformed)?;
    let digits = if mantissa.starts_with('-') { -digits } else { digits };
    let shift = exponent - fraction.len() as isize;
    let scale = UBig::from(10u8).pow(shift.unsigned_abs());
    Ok(if shift < 0 {
        Rational::from_parts(digits, scale)
    } else {
        Rational((digits * scale).into())
    })
}

impl fmt::Display for Rational {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.to_decimal().unwrap_or_else(|| self.0.to_string()))
    }
}

impl fmt::Debug for Rational {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<i64> for Rational {
    fn from(value: i64) -> Self {
        Self(value.into())
    }
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        operator!($name, $method, Rational, Rational, (), ());
        operator!($name, $method, Rational, &Rational, (), (&));
        operator!($name, $method, &Rational, Rational, (&), ());
        operator!($name, $method, &Rational, &Rational, (&), (&));
    };
    ($name:ident, $method:ident, $left:ty, $right:ty, ($($a:tt)?), ($($b:tt)?)) => {
        impl $name<$right> for $left {
            type Output = Rational;

            fn $method(self, other: $right) -> Rational {
                Rational($name::$method($($a)? self.0, $($b)? other.0))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl AddAssign for Rational {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl SubAssign for Rational {
    fn sub_assign(&mut self, other: Self) {
        self.0 -= other.0;
    }
}

impl Neg for Rational {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Neg for &Rational {
    type Output = Rational;

    fn neg(self) -> Rational {
        -self.clone()
    }
}

impl Sum for Rational {
    fn sum<I: Iterator<Item = Self>>(numbers: I) -> Self {
        numbers.fold(Self::ZERO, Add::add)
    }
}
