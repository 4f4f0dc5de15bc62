//! Intervals that may have no end on either side.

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
