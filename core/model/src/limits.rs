//! Intervals that may have no end on either side.

use std::fmt;

use crate::{Interval, Rational};

/// Bounds that may be missing on either side, as the slope of a root is at zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub lower: Option<Rational>,
    pub upper: Option<Rational>,
}

impl From<Interval> for Limits {
    fn from(interval: Interval) -> Self {
        Self { lower: Some(interval.lower), upper: Some(interval.upper) }
    }
}

impl Limits {
    /// `None` if an end is missing.
    pub fn finite(&self) -> Option<Interval> {
        Some(Interval { lower: self.lower.clone()?, upper: self.upper.clone()? })
    }

    pub fn is_finite(&self) -> bool {
        self.lower.is_some() && self.upper.is_some()
    }

    /// The only number within them, if there is just one.
    pub fn as_point(&self) -> Option<&Rational> {
        self.lower.as_ref().filter(|_| self.lower == self.upper)
    }

    pub fn contains(&self, value: &Rational) -> bool {
        self.lower.as_ref().is_none_or(|lower| lower <= value)
            && self.upper.as_ref().is_none_or(|upper| value <= upper)
    }

    /// The number within them that is nearest to `value`.
    pub fn nearest(&self, value: Rational) -> Rational {
        let raised = self.lower.iter().cloned().fold(value, Rational::max);
        self.upper.iter().cloned().fold(raised, Rational::min)
    }

    /// The ends in floats, infinite where they are missing.
    pub fn to_f64(&self) -> (f64, f64) {
        let float = |end: &Option<Rational>| end.as_ref().map(Rational::to_f64);
        (
            float(&self.lower).unwrap_or(f64::NEG_INFINITY),
            float(&self.upper).unwrap_or(f64::INFINITY),
        )
    }

    pub fn plus(&self, other: &Self) -> Self {
        let sum = |a: &Option<Rational>, b: &Option<Rational>| Some(a.as_ref()? + b.as_ref()?);
        Self { lower: sum(&self.lower, &other.lower), upper: sum(&self.upper, &other.upper) }
    }

    pub fn times(&self, factor: &Interval) -> Self {
        let [a, b] = [&factor.lower, &factor.upper].map(|factor| {
            let times = |end: &Option<Rational>| match factor.is_zero() {
                true => Some(Rational::ZERO),
                false => Some(end.as_ref()? * factor),
            };
            let (lower, upper) = (times(&self.lower), times(&self.upper));
            if factor.is_negative() { (upper, lower) } else { (lower, upper) }
        });
        Self {
            lower: a.0.zip(b.0).map(|(a, b)| a.min(b)),
            upper: a.1.zip(b.1).map(|(a, b)| a.max(b)),
        }
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [lower, upper] = [(&self.lower, "-inf"), (&self.upper, "inf")]
            .map(|(end, missing)| end.as_ref().map_or(missing.into(), Rational::to_string));
        write!(formatter, "[{lower}, {upper}]")
    }
}
