//! The zero-order hold: the top rows of exp([A B; 0 0] dt) are the sampled [A B].

use nalgebra::DMatrix;
use opacert_abi::{Parameters, Result};
use opacert_model::Rational;

use crate::{exponential, read::Coefficient, rounding::rounded};

/// The work grows with the cube of the size; a dense system this large takes a minute or so.
const LARGEST_SIZE: usize = 512;
/// Longer numbers only slow the proofs, since a verdict is checked against longer ones anyway.
const MOST_DIGITS: usize = 30;
const DIGITS_PER_LEVEL: usize = 12;

pub(crate) struct Sampling {
    /// [A B; 0 0] dt.
    square: DMatrix<Rational>,
    states: usize,
    /// As the note gives it.
    dt: String,
    /// Whether `square` is only near the true one.
    is_irrational: bool,
    digits: usize,
}

impl Sampling {
    /// For the matrix [A B]. `None` if it is in discrete time already.
    pub fn of(system: &DMatrix<Coefficient>, parameters: &Parameters) -> Result<Option<Self>> {
        let continuous = parameters.get::<String>("time")? == "continuous";
        let given = match (continuous, parameters.get::<Option<Coefficient>>("dt")?) {
            (false, None) => return Ok(None),
            (false, Some(_)) => {
                return Err("`dt` is given, but the matrices are taken as discrete; add time = \"continuous\" or remove `dt`".into());
            }
            (true, None) => return Err("a continuous system needs `dt`, the sampling time".into()),
            (true, Some(dt)) => dt,
        };
        let dt = value(&given, "dt")?;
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
        let mut square = DMatrix::from_element(size, size, Rational::ZERO);
        for (i, j) in (0..states).flat_map(|i| (0..size).map(move |j| (i, j))) {
            square[(i, j)] = value(&system[(i, j)], if j < states { "A" } else { "B" })? * dt;
        }
        let is_irrational =
            system.iter().chain([&given]).any(|it| !matches!(it, Coefficient::Exact(_)));
        let dt = match given {
            Coefficient::Exact(value) => value.to_string(),
            Coefficient::Irrational { formula, .. } => formula,
        };
        Ok(Some(Self { square, states, dt, is_irrational, digits }))
    }

    pub fn is_rounded(&self) -> bool {
        self.is_irrational || !exponential::has_no_feedback(&self.square)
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

/// The number, or one far nearer to it than the digits that are kept.
fn value<'a>(coefficient: &'a Coefficient, parameter: &str) -> Result<&'a Rational> {
    match coefficient {
        Coefficient::Exact(value) | Coefficient::Irrational { near: Some(value), .. } => Ok(value),
        Coefficient::Irrational { formula, near: None } => Err(format!(
            "`{parameter}`: the value of `{formula}` cannot be found accurately enough to sample the system; write the number that you mean"
        )
        .into()),
    }
}
