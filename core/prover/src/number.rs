//! Numbers that are short when written down.

use std::fmt;

use opacert_model::Rational;

/// Larger rationals are rounded before they go into further facts.
const SHORT_BITS: usize = 160;

#[derive(Clone, Debug)]
pub enum Number {
    /// Stands for the shortest decimal that reads back as this finite float.
    Decimal(f64),
    Exact(Box<Rational>),
}

impl Number {
    pub fn exact(&self) -> Rational {
        match self {
            Self::Decimal(value) => decimal(*value),
            Self::Exact(value) => (**value).clone(),
        }
    }
}

impl From<Rational> for Number {
    fn from(value: Rational) -> Self {
        Self::Exact(Box::new(value))
    }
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

/// The shortest decimal that reads back as the float; zero if that is not finite.
pub fn decimal(value: f64) -> Rational {
    format!("{value:e}").parse().unwrap_or_default()
}

/// `value` moved by `round` to a multiple of the largest power of ten that is at most `step`.
pub fn on_grid(value: f64, step: f64, round: fn(f64) -> f64) -> f64 {
    let places = -step.log10().floor();
    let scale = 10f64.powi(places.abs() as i32);
    let moved =
        if places > 0.0 { round(value * scale) / scale } else { round(value / scale) * scale };
    if moved.is_finite() { moved } else { value }
}

pub fn rounded(value: f64, digits: i32) -> f64 {
    on_grid(value, value.abs() * 10f64.powi(1 - digits), f64::round)
}

/// The decimal with the fewest digits that is within `tolerance`.
pub fn simplest_near(value: f64, tolerance: f64) -> f64 {
    let candidates = [0.0].into_iter().chain((1..16).map(|digits| rounded(value, digits)));
    candidates.into_iter().find(|near| (near - value).abs() <= tolerance).unwrap_or(value)
}

/// The number itself if it is short, and otherwise a short one just below.
pub fn shortened_down(value: Rational) -> Rational {
    if value.bits() <= SHORT_BITS {
        return value;
    }
    let near = value.to_f64();
    let below = decimal(near - near.abs() * 4.0 * f64::EPSILON);
    if below <= value { below } else { value.round_down(53) }
}
