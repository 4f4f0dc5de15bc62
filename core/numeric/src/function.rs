//! The functions of one argument, in floats.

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
    Floor,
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
            Function::Floor => Self::Floor,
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
            Self::Tanh => tanh(x),
            Self::Atan => x.atan(),
            // 49·(1/49) is just below 1 in floats.
            Self::Floor => (x + (4.0 * f64::EPSILON * x.abs()).min(1e-6)).floor(),
            Self::IntegerPower(exponent) => x.powi(exponent),
            Self::Power(exponent) => x.powf(exponent),
        }
    }

    /// The value less 1, with its digits kept near zero, where a guarded quotient would magnify their loss.
    pub(crate) fn less_one(self, x: f64) -> f64 {
        match self {
            Self::Exp => x.exp_m1(),
            Self::Cos => -2.0 * (0.5 * x).sin().powi(2),
            _ => self.value(x) - 1.0,
        }
    }

    pub fn slope(self, x: f64) -> f64 {
        match self {
            Self::Exp => x.exp(),
            Self::Ln => x.recip(),
            Self::Sin => x.cos(),
            Self::Cos => -x.sin(),
            Self::Tan => 1.0 + x.tan().powi(2),
            Self::Tanh => 1.0 - tanh(x).powi(2),
            Self::Atan => (1.0 + x * x).recip(),
            Self::Floor | Self::IntegerPower(0) => 0.0,
            Self::IntegerPower(exponent) => {
                f64::from(exponent) * x.powi(exponent.saturating_sub(1))
            }
            Self::Power(exponent) => exponent * x.powf(exponent - 1.0),
        }
    }
}

/// Networks spend most of their time here. Away from zero `exp` loses only a few bits, and is several times as fast.
fn tanh(x: f64) -> f64 {
    if x.abs() < 0.03 {
        return x.tanh();
    }
    let decay = (-2.0 * x.abs()).exp();
    ((1.0 - decay) / (1.0 + decay)).copysign(x)
}
