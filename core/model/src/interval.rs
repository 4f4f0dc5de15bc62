//! Closed intervals with exact ends.

use std::fmt;

use crate::Rational;

/// The real numbers from `lower` to `upper`, both included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    pub lower: Rational,
    pub upper: Rational,
}

impl Interval {
    /// The interval between two numbers, in either order.
    pub fn between(a: Rational, b: Rational) -> Self {
        if a <= b { Self { lower: a, upper: b } } else { Self { lower: b, upper: a } }
    }

    pub fn point(value: Rational) -> Self {
        Self { lower: value.clone(), upper: value }
    }

    /// The interval's only number, if it has just one.
    pub fn as_point(&self) -> Option<&Rational> {
        (self.lower == self.upper).then_some(&self.lower)
    }

    pub fn is_zero(&self) -> bool {
        self.lower.is_zero() && self.upper.is_zero()
    }

    pub fn contains(&self, value: &Rational) -> bool {
        &self.lower <= value && value <= &self.upper
    }

    pub fn width(&self) -> Rational {
        &self.upper - &self.lower
    }

    pub fn middle(&self) -> Rational {
        (&self.lower + &self.upper) / Rational::from(2)
    }

    pub fn hull(&self, other: &Self) -> Self {
        Self {
            lower: (&self.lower).min(&other.lower).clone(),
            upper: (&self.upper).max(&other.upper).clone(),
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self { lower: &self.lower + &other.lower, upper: &self.upper + &other.upper }
    }

    pub fn shifted(&self, by: &Rational) -> Self {
        Self { lower: &self.lower + by, upper: &self.upper + by }
    }

    pub fn scaled(&self, by: &Rational) -> Self {
        Self::between(&self.lower * by, &self.upper * by)
    }

    /// `constant` plus the sum of weight × part.
    pub(crate) fn weighted_sum(parts: &[(&Rational, &Self)], constant: &Rational) -> Self {
        let end = |is_upper: bool| {
            let pairs = parts.iter().map(|&(weight, part)| {
                (weight, if is_upper == weight.is_negative() { &part.lower } else { &part.upper })
            });
            Rational::dot(pairs.chain([(constant, &Rational::ONE)]))
        };
        match parts.iter().all(|(_, part)| part.as_point().is_some()) {
            true => Self::point(end(false)),
            false => Self { lower: end(false), upper: end(true) },
        }
    }

    pub fn negated(&self) -> Self {
        Self { lower: -&self.upper, upper: -&self.lower }
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self.as_point(), other.as_point()) {
            (Some(a), Some(b)) => Self::point(a * b),
            _ => self.scaled(&other.lower).hull(&self.scaled(&other.upper)),
        }
    }

    pub fn squared(&self) -> Self {
        let ends = Self::between(self.lower.pow(2), self.upper.pow(2));
        if self.contains(&Rational::ZERO) { Self { lower: Rational::ZERO, ..ends } } else { ends }
    }

    /// `None` if the interval holds zero.
    pub fn reciprocal(&self) -> Option<Self> {
        (!self.contains(&Rational::ZERO))
            .then(|| Self::between(self.lower.pow(-1), self.upper.pow(-1)))
    }

    /// The part that lies in `[lower, upper]`, for a value that is known to lie in both.
    pub(crate) fn clamped(self, lower: i64, upper: i64) -> Self {
        Self { lower: self.lower.max(lower.into()), upper: self.upper.min(upper.into()) }
    }

    /// An interval around this one whose ends have about `bits` significant bits.
    pub fn rounded_outward(&self, bits: usize) -> Self {
        Self { lower: self.lower.round_down(bits), upper: self.upper.round_up(bits) }
    }

    /// Rounded outward to so many bits if it has over twice as many, so that short numbers stay exact.
    pub(crate) fn shortened(self, bits: usize) -> Self {
        let is_long = self.lower.bits().max(self.upper.bits()) > 2 * bits;
        if is_long { self.rounded_outward(bits) } else { self }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{}, {}]", self.lower, self.upper)
    }
}
