//! The matrices, as opacert has computed them from the user's text, with shapes that agree.

use nalgebra::DMatrix;
use opacert_abi::{FromValue, Parameters, Real, Result, Value};
use opacert_model::Rational;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Coefficient {
    Exact(Rational),
    Irrational { formula: String, near: Option<Rational> },
}

impl FromValue for Coefficient {
    fn from_value(value: &Value) -> Result<Self> {
        let number = |text: String| {
            text.parse().map_err(|why| format!("cannot read `{text}` as a number ({why})"))
        };
        Ok(match Real::from_value(value)? {
            Real::Exact(text) => Self::Exact(number(text)?),
            Real::Irrational { formula, near } => {
                Self::Irrational { formula, near: near.map(number).transpose()? }
            }
        })
    }
}

impl Coefficient {
    const ZERO: Self = Self::Exact(Rational::ZERO);

    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }
}

pub(crate) struct System {
    /// [A B].
    pub step: DMatrix<Coefficient>,
    /// [C D].
    pub outputs: DMatrix<Coefficient>,
}

impl System {
    /// A missing B has no columns, a missing C no rows, and a missing D is zero.
    pub fn of(parameters: &Parameters) -> Result<Self> {
        let [a, b, c, d] = ["A", "B", "C", "D"].map(|name| matrix(parameters, name));
        let (a, b, c, d) = (a?, b?, c?, d?);
        let n = a.nrows();
        if n == 0 || a.ncols() != n {
            return Err(format!("`A` must be square, but it is {n} by {}", a.ncols()).into());
        }
        let b = with_rows(b, n)
            .map_err(|rows| format!("`B` must have {n} rows, like `A`, but it has {rows}"))?;
        let c = with_rows(c.transpose(), n)
            .map_err(|columns| {
                format!("`C` must have {n} columns, like `A`, but it has {columns}")
            })?
            .transpose();
        let (height, width) = (c.nrows(), b.ncols());
        let d = match d.shape() {
            _ if d.iter().all(Coefficient::is_zero) => {
                DMatrix::from_element(height, width, Coefficient::ZERO)
            }
            shape if shape == (height, width) => d,
            shape if shape == (width, height) && width.min(height) == 1 => d.transpose(),
            (rows, columns) => {
                return Err(format!(
                    "`D` must be {height} by {width}, with a row for each of `C` and a column for each of `B`, but it is {rows} by {columns}"
                )
                .into());
            }
        };
        Ok(Self { step: beside(&a, &b), outputs: beside(&c, &d) })
    }

    /// Whether an output depends on an input.
    pub fn has_feedthrough(&self) -> bool {
        !self.outputs.columns_range(self.step.nrows()..).iter().all(Coefficient::is_zero)
    }
}

fn beside(left: &DMatrix<Coefficient>, right: &DMatrix<Coefficient>) -> DMatrix<Coefficient> {
    let entries = left.iter().chain(right).cloned();
    DMatrix::from_iterator(left.nrows(), left.ncols() + right.ncols(), entries)
}

/// A vector may lie either way, as NumPy's do. The error is the number of rows found.
fn with_rows(
    matrix: DMatrix<Coefficient>,
    rows: usize,
) -> std::result::Result<DMatrix<Coefficient>, usize> {
    match (matrix.nrows(), matrix.ncols()) {
        (height, _) if height == rows => Ok(matrix),
        (0, _) => Ok(DMatrix::from_element(rows, 0, Coefficient::ZERO)),
        (1, width) if width == rows => Ok(matrix.transpose()),
        (height, _) => Err(height),
    }
}

fn matrix(parameters: &Parameters, name: &str) -> Result<DMatrix<Coefficient>> {
    let rows: Vec<Vec<Coefficient>> = parameters.get::<Option<_>>(name)?.unwrap_or_default();
    let (height, width) = (rows.len(), rows.first().map_or(0, Vec::len));
    if rows.iter().any(|row| row.len() != width) {
        return Err(format!("`{name}` has rows of different lengths").into());
    }
    Ok(DMatrix::from_vec(width, height, rows.into_iter().flatten().collect()).transpose())
}
