//! Numbers that are short when written down.

use std::fmt;

use opacert_model::Rational;
use opacert_numeric::decimal::shortest;

/// Larger rationals are rounded before they go into further facts.
const SHORT_BITS: usize = 160;

#[derive(Clone, Debug)]
pub enum Number {
    /// Stands for the shortest decimal that reads back as this finite float.
    Decimal(f64),
    Exact(Box<Rational>),
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal(value) if *value == 0.0 => formatter.write_str("0"),
            Self::Decimal(value) if (1e-3..1e9).contains(&value.abs()) => value.fmt(formatter),
            Self::Decimal(value) => write!(formatter, "{value:e}"),
            Self::Exact(value) => value.fmt(formatter),
        }
    }
}

/// The number itself if it is short, and otherwise a short one just below.
pub fn shortened_down(value: Rational) -> Rational {
    if value.bits() <= SHORT_BITS {
        return value;
    }
    let near = value.to_f64();
    let below = shortest(near - near.abs() * 4.0 * f64::EPSILON);
    if below <= value { below } else { value.round_down(53) }
}
