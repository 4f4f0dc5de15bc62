//! The functions of one argument, with rigorous bounds on them and their derivatives.

use std::fmt;

use crate::{Interval, Limits, Rational, enclose};

/// Roots and quotients are powers. All but `Floor` are smooth inside their domains; across one of its
/// jumps, its derivatives have no bound that the jump would break.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Tanh,
    Atan,
    Floor,
    Power(Rational),
}

impl Function {
    /// Encloses the values on `x`. `None` unless the function is defined on all of `x`, and also
    /// where its values are too large to write down.
    pub fn enclose(&self, x: &Interval, precision: usize) -> Option<Interval> {
        match self {
            Self::Exp => at_ends(x, |end| enclose::exp(end, precision)),
            Self::Ln => at_ends(x, |end| enclose::ln(end, precision)),
            Self::Tanh => at_ends(x, |end| enclose::tanh(end, precision)),
            Self::Atan => at_ends(x, |end| enclose::atan(end, precision)),
            Self::Floor => Some(Interval::between(x.lower.floor(), x.upper.floor())),
            Self::Sin => Some(sin_cos(x, precision)?.0),
            Self::Cos => Some(sin_cos(x, precision)?.1),
            Self::Tan => {
                // It has no pole on `x`, and so rises, if the cosine keeps clear of zero.
                sin_cos(x, precision)?.1.reciprocal()?;
                at_ends(x, |end| {
                    let (sin, cos) = enclose::sin_cos(end, precision)?;
                    Some(sin.times(&cos.reciprocal()?).rounded_outward(precision))
                })
            }
            Self::Power(exponent) => {
                // A power is monotone on each side of zero.
                let ends = at_ends(x, |end| enclose::power(end, exponent, precision))?;
                if !x.contains(&Rational::ZERO) {
                    return Some(ends);
                }
                Some(ends.hull(&enclose::power(&Rational::ZERO, exponent, precision)?))
            }
        }
    }

    /// Bounds the values on `x`, which may lack an end. `None` unless the function is defined on all of it.
    pub fn limits(&self, x: &Limits, precision: usize) -> Option<Limits> {
        if let Some(x) = x.finite() {
            return self.enclose(&x, precision).map(Limits::from);
        }
        let at = |end: &Option<Rational>| self.enclose(&Interval::point(end.clone()?), precision);
        let (first, last) = (at(&x.lower), at(&x.upper));
        // Where there is no end, or no value at it, the function's own limit serves.
        let rising = |least: Option<Rational>, most: Option<Rational>| Limits {
            lower: first.clone().map(|it| it.lower).or(least),
            upper: last.clone().map(|it| it.upper).or(most),
        };
        let zero = Some(Rational::ZERO);
        let is_positive = x.lower.as_ref().is_some_and(Rational::is_positive);
        let is_negative = x.upper.as_ref().is_some_and(Rational::is_negative);
        Some(match self {
            Self::Sin | Self::Cos => Interval::between(-Rational::ONE, Rational::ONE).into(),
            Self::Tanh => rising(Some(-Rational::ONE), Some(Rational::ONE)),
            Self::Atan => {
                let above_half_pi = Rational::new(15_707_963_268, 10_000_000_000);
                rising(Some(-&above_half_pi), Some(above_half_pi))
            }
            Self::Exp => rising(zero, None),
            Self::Floor => rising(None, None),
            Self::Ln if is_positive => rising(None, None),
            Self::Ln | Self::Tan => return None,
            Self::Power(n) if n.is_zero() => return None,
            Self::Power(n) if is_positive || (x.lower == zero && n.is_positive()) => {
                match n.is_positive() {
                    true => rising(zero, None),
                    false => Limits { lower: zero, upper: first.map(|it| it.upper) },
                }
            }
            // What is left reaches below zero, or has zero for a negative exponent.
            Self::Power(n) => match (n.to_integer()? % 2 != 0, n.is_positive()) {
                (true, true) => rising(None, None),
                (false, true) => {
                    let least = last.filter(|_| is_negative).map(|it| it.lower);
                    Limits { lower: least.or(zero), upper: None }
                }
                (_, false) if !is_negative => return None,
                (true, false) => Limits { lower: last.map(|it| it.lower), upper: zero },
                (false, false) => Limits { lower: zero, upper: last.map(|it| it.upper) },
            },
        })
    }

    /// Bounds the first derivative on the whole line. `None` unless the function is defined on it.
    pub fn slopes_everywhere(&self) -> Option<Limits> {
        let rising = Limits { lower: Some(Rational::ZERO), upper: None };
        Some(match self {
            Self::Sin | Self::Cos => Interval::between(-Rational::ONE, Rational::ONE).into(),
            Self::Tanh | Self::Atan => Interval::between(Rational::ZERO, Rational::ONE).into(),
            Self::Exp | Self::Floor => rising,
            Self::Power(n) if n.is_positive() && n.to_integer()? % 2 != 0 => rising,
            Self::Ln | Self::Tan | Self::Power(_) => return None,
        })
    }

    /// Bounds the first derivative on `x`, wherever it exists. `None` as for [`Self::enclose`].
    pub fn slopes(&self, x: &Interval, precision: usize) -> Option<Limits> {
        let value = self.enclose(x, precision)?;
        Some(match self {
            Self::Exp => value.into(),
            Self::Ln => x.reciprocal()?.into(),
            Self::Sin => Self::Cos.enclose(x, precision)?.into(),
            Self::Cos => Self::Sin.enclose(x, precision)?.negated().into(),
            Self::Tan => value.squared().shifted(&Rational::ONE).into(),
            Self::Tanh => value.squared().negated().shifted(&Rational::ONE).into(),
            Self::Atan => x.squared().shifted(&Rational::ONE).reciprocal()?.into(),
            Self::Floor => Limits {
                lower: Some(Rational::ZERO),
                upper: value.as_point().map(|_| Rational::ZERO),
            },
            Self::Power(n) => scaled_power(n, n - Rational::ONE, x, precision),
        })
    }

    /// Bounds the second derivative on `x`, wherever it exists. `None` as for [`Self::enclose`].
    pub fn curvatures(&self, x: &Interval, precision: usize) -> Option<Limits> {
        let value = self.enclose(x, precision)?;
        let twice = value.scaled(&2.into());
        Some(match self {
            Self::Exp => value.into(),
            Self::Ln => x.reciprocal()?.squared().negated().into(),
            Self::Sin | Self::Cos => value.negated().into(),
            Self::Tan => twice.times(&value.squared().shifted(&Rational::ONE)).into(),
            Self::Tanh => twice.times(&value.squared().shifted(&-Rational::ONE)).into(),
            Self::Atan => {
                let slope = x.squared().shifted(&Rational::ONE).reciprocal()?;
                x.scaled(&(-2).into()).times(&slope.squared()).into()
            }
            Self::Floor if value.as_point().is_some() => Interval::point(Rational::ZERO).into(),
            Self::Floor => Limits::default(),
            Self::Power(n) => {
                scaled_power(&(n * (n - Rational::ONE)), n - Rational::from(2), x, precision)
            }
        })
    }
}

fn at_ends(x: &Interval, at: impl Fn(&Rational) -> Option<Interval>) -> Option<Interval> {
    let first = at(&x.lower)?;
    Some(if x.as_point().is_some() { first } else { first.hull(&at(&x.upper)?) })
}

/// Bounds `factor · x^exponent`, which may have a pole where `x` starts at zero.
fn scaled_power(factor: &Rational, exponent: Rational, x: &Interval, precision: usize) -> Limits {
    if factor.is_zero() {
        return Interval::point(Rational::ZERO).into();
    }
    if x.lower.is_zero() && exponent.is_negative() {
        let least = enclose::power(&x.upper, &exponent, precision).map(|end| end.lower * factor);
        return if factor.is_positive() {
            Limits { lower: least, upper: None }
        } else {
            Limits { lower: None, upper: least }
        };
    }
    let power = Function::Power(exponent).enclose(x, precision);
    power.map(|power| power.scaled(factor).into()).unwrap_or_default()
}

/// The ranges of the sine and the cosine.
fn sin_cos(x: &Interval, precision: usize) -> Option<(Interval, Interval)> {
    let whole = Interval::between(-Rational::ONE, Rational::ONE);
    if x.as_point().is_some() {
        return enclose::sin_cos(&x.lower, precision);
    }
    if x.width() > 7.into() {
        return Some((whole.clone(), whole));
    }
    if x.width() > 3.into() {
        let half = |end: &Rational| sin_cos(&Interval::between(end.clone(), x.middle()), precision);
        let (left, right) = (half(&x.lower)?, half(&x.upper)?);
        return Some((left.0.hull(&right.0), left.1.hull(&right.1)));
    }
    let (sin_a, cos_a) = enclose::sin_cos(&x.lower, precision)?;
    let (sin_b, cos_b) = enclose::sin_cos(&x.upper, precision)?;
    let sin = with_turning_point(sin_a.hull(&sin_b), &cos_a, &cos_b);
    let cos = with_turning_point(cos_a.hull(&cos_b), &sin_a.negated(), &sin_b.negated());
    Some((sin, cos))
}

/// Over less than π a wave turns at most once, and only if its slope changes sign.
fn with_turning_point(
    mut ends: Interval,
    first_slope: &Interval,
    last_slope: &Interval,
) -> Interval {
    if first_slope.upper.is_positive() && last_slope.lower.is_negative() {
        ends.upper = Rational::ONE;
    }
    if first_slope.lower.is_negative() && last_slope.upper.is_positive() {
        ends.lower = -Rational::ONE;
    }
    ends
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Exp => "exp",
            Self::Ln => "ln",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Tan => "tan",
            Self::Tanh => "tanh",
            Self::Atan => "atan",
            Self::Floor => "floor",
            Self::Power(exponent) => return write!(formatter, "^{exponent}"),
        })
    }
}
