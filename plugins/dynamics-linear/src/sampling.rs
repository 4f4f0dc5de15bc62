//! The zero-order hold: the top rows of exp([A B; 0 0] dt) are the sampled [A B].

use nalgebra::DMatrix;
use opacert_abi::{Parameters, Result};
use opacert_model::Rational;

use crate::{exponential, rounding::rounded};

/// The work grows with the cube of the size; a dense system this large takes a minute or so.
const LARGEST_SIZE: usize = 512;
/// Longer numbers only slow the proofs, since a verdict is checked against longer ones anyway.
const MOST_DIGITS: usize = 30;
const DIGITS_PER_LEVEL: usize = 12;

pub(crate) struct Sampling {
    /// [A B; 0 0] dt.
    square: DMatrix<Rational>,
    states: usize,
    dt: Rational,
    digits: usize,
}

impl Sampling {
    /// For the matrix [A B]. `None` if it is in discrete time already.
    pub fn of(system: &DMatrix<Rational>, parameters: &Parameters) -> Result<Option<Self>> {
        let continuous = parameters.get::<String>("time")? == "continuous";
        let dt: Rational = match (continuous, parameters.get::<Option<String>>("dt")?) {
            (false, None) => return Ok(None),
            (false, Some(_)) => {
                return Err("`dt` is given, but the matrices are taken as discrete; add time = \"continuous\" or remove `dt`".into());
            }
            (true, None) => return Err("a continuous system needs `dt`, the sampling time".into()),
            (true, Some(dt)) => dt.parse().map_err(|why| format!("`dt`: {why}"))?,
        };
        if !dt.is_positive() {
            return Err("`dt` must be above 0".into());
        }
        let digits = parameters.get("digits")?;
        if !(1..=MOST_DIGITS).contains(&digits) {
            return Err(format!("`digits` must be from 1 to {MOST_DIGITS}").into());
        }
        let (states, size) = (system.nrows(), system.ncols());
        if size > LARGEST_SIZE {
            return Err(format!(
                "a continuous system may have at most {LARGEST_SIZE} states and inputs together"
            )
            .into());
        }
        let square = DMatrix::from_fn(size, size, |i, j| {
            if i < states { &system[(i, j)] * &dt } else { Rational::ZERO }
        });
        Ok(Some(Self { square, states, dt, digits }))
    }

    pub fn is_rounded(&self) -> bool {
        !exponential::has_no_feedback(&self.square)
    }

    /// The sampled [A B], and the note that a verdict must carry.
    pub fn step(&self, level: usize) -> Result<(DMatrix<Rational>, String)> {
        let Self { square, states, dt, .. } = self;
        let (step, accuracy) = if self.is_rounded() {
            let digits = self.digits + DIGITS_PER_LEVEL * level;
            (
                rounded(square, &exponential::to_digits(square, digits)?, *states, digits),
                format!("coefficients rounded to {digits} significant digits"),
            )
        } else {
            let whole = exponential::without_feedback(square);
            (
                DMatrix::from_fn(*states, square.ncols(), |i, j| whole[(i, j)].clone()),
                "exact".into(),
            )
        };
        let note = format!(
            "This is about the sampled model (zero-order hold, dt = {dt}, {accuracy}), not about what happens between samples."
        );
        Ok((step, note))
    }
}
