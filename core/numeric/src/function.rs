//! The smooth functions in floats.

use opacert_model::Function;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Smooth {
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Tanh,
    Atan,
    IntegerPower(i32),
    Power(f64),
}

impl From<&Function> for Smooth {
    fn from(function: &Function) -> Self {
        match function {
            Function::Exp => Self::Exp,
            Function::Ln => Self::Ln,
            Function::Sin => Self::Sin,
            Function::Cos => Self::Cos,
            Function::Tan => Self::Tan,
            Function::Tanh => Self::Tanh,
            Function::Atan => Self::Atan,
            Function::Power(exponent) => match exponent.to_integer().map(i32::try_from) {
                Some(Ok(exponent)) => Self::IntegerPower(exponent),
                _ => Self::Power(exponent.to_f64()),
            },
        }
    }
}

impl Smooth {
    /// Not finite outside the domain.
    pub fn value(self, x: f64) -> f64 {
        match self {
            Self::Exp => x.exp(),
            Self::Ln => x.ln(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Tanh => x.tanh(),
            Self::Atan => x.atan(),
            Self::IntegerPower(exponent) => x.powi(exponent),
            Self::Power(exponent) => x.powf(exponent),
        }
    }

    pub fn slope(self, x: f64) -> f64 {
        match self {
            Self::Exp => x.exp(),
            Self::Ln => x.recip(),
            Self::Sin => x.cos(),
            Self::Cos => -x.sin(),
            Self::Tan => 1.0 + x.tan().powi(2),
            Self::Tanh => 1.0 - x.tanh().powi(2),
            Self::Atan => (1.0 + x * x).recip(),
            Self::IntegerPower(0) => 0.0,
            Self::IntegerPower(exponent) => {
                f64::from(exponent) * x.powi(exponent.saturating_sub(1))
            }
            Self::Power(exponent) => exponent * x.powf(exponent - 1.0),
        }
    }
}
