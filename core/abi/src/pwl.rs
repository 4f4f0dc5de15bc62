//! Plugins that choose where to cut a curve into pieces. The core encloses each piece itself,
//! so a poor choice costs time and never soundness.

use serde::{Deserialize, Serialize};

use crate::{Info, Parameter, Parameters, Plugin, Result, Type};

pub trait Pwl: Plugin {
    /// Strictly increasing points from `curve.low` to `curve.high`, both included.
    fn breakpoints(&self, curve: &Curve, settings: &Parameters) -> Result<Vec<f64>>;
}

/// A function of one variable over an interval with `low < high`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// `exp`, `ln`, `sqrt`, `sin`, `cos`, `tan`, `tanh` or `power`.
    pub function: String,
    /// The exponent of a `power`.
    pub exponent: Option<f64>,
    pub low: f64,
    pub high: f64,
    /// The largest gap wanted between the curve and a chord, in place of the `error` setting.
    pub error: Option<f64>,
}

/// Enough points to find the gap of a piece that is nearly straight to within a percent or so.
const GAP_SAMPLES: u32 = 32;
/// Each piece costs a binary variable, and no solver could use more for one function.
const MOST_PIECES: usize = 1000;

impl Curve {
    pub fn new(function: &str, low: f64, high: f64) -> Self {
        Self { function: function.into(), exponent: None, low, high, error: None }
    }

    pub fn power(exponent: f64, low: f64, high: f64) -> Self {
        Self { exponent: Some(exponent), ..Self::new("power", low, high) }
    }

    /// The value in floating point. NaN where it is undefined, or if the function is newer than this crate.
    pub fn at(&self, x: f64) -> f64 {
        match (self.function.as_str(), self.exponent) {
            ("exp", _) => x.exp(),
            ("ln", _) => x.ln(),
            ("sqrt", _) => x.sqrt(),
            ("sin", _) => x.sin(),
            ("cos", _) => x.cos(),
            ("tan", _) => x.tan(),
            ("tanh", _) => x.tanh(),
            ("power", Some(exponent)) => x.powf(exponent),
            _ => f64::NAN,
        }
    }

    /// An estimate of the largest distance between the curve and its chord from `a` to `b`.
    /// It is infinite where the curve is undefined.
    pub fn chord_gap(&self, a: f64, b: f64) -> f64 {
        let (start, end) = (self.at(a), self.at(b));
        let gap_at = |sample: u32| {
            // Uneven shares, so that no period of a sine can hide between them.
            let share = (f64::from(sample) * std::f64::consts::GOLDEN_RATIO + 0.5).fract();
            let gap = (self.at(a + share * (b - a)) - (start + share * (end - start))).abs();
            if gap.is_nan() { f64::INFINITY } else { gap }
        };
        (0..GAP_SAMPLES).map(gap_at).fold(0.0, f64::max)
    }

    /// Declares the settings that most strategies share: `error` and `max_pieces`.
    pub fn with_accuracy_settings(info: Info) -> Info {
        info.parameter(
            Parameter::new("error", Type::Number, "The largest gap between a function and a piece")
                .default(0.01),
        )
        .parameter(
            Parameter::new("max_pieces", Type::Integer, "The most pieces for one function")
                .default(32),
        )
    }

    /// The error wanted for this curve and the most pieces allowed, from those settings.
    pub fn accuracy(&self, settings: &Parameters) -> Result<(f64, usize)> {
        let (error, most): (f64, usize) = (settings.get("error")?, settings.get("max_pieces")?);
        if error <= 0.0 {
            return Err("`error` must be above 0".into());
        }
        if !(1..=MOST_PIECES).contains(&most) {
            return Err(format!("`max_pieces` must be from 1 to {MOST_PIECES}").into());
        }
        Ok((self.error.unwrap_or(error).max(f64::MIN_POSITIVE), most))
    }
}
