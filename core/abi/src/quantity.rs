//! Parameters that opacert computes from the user's formulas before a dynamics plugin gets them.

use serde::{Deserialize, Serialize};

use crate::{FromValue, Result, Value};

/// Declare the parameter itself as [`Type::Any`](crate::Type::Any).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    pub name: String,
    /// For a matrix, what its rows and its columns stand for.
    pub sides: Option<[String; 2]>,
    pub is_file: bool,
}

impl Quantity {
    /// It arrives as a [`Real`].
    pub fn number(name: &str) -> Self {
        Self { name: name.into(), sides: None, is_file: false }
    }

    /// The user names a file in the problem's own folder, and its text arrives.
    pub fn file(name: &str) -> Self {
        Self { is_file: true, ..Self::number(name) }
    }

    /// It arrives as a `Vec<Vec<Real>>` of equal rows, whose shape the plugin must check.
    ///
    /// Matrices that share a word for a side share that size, which is also the length of any list
    /// of that name. opacert so knows whether a text has a second reading that would fit.
    pub fn matrix(name: &str, rows: &str, columns: &str) -> Self {
        Self { sides: Some([rows.into(), columns.into()]), ..Self::number(name) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Real {
    /// A decimal, or a quotient such as `1/3`.
    Exact(String),
    /// A number that is not known to be rational.
    Irrational {
        /// It has no name but `pi`, and may be put into the model's formulas.
        formula: String,
        /// A quotient within 2⁻¹⁶⁰ of it in proportion, if one is known, and closer at each level.
        /// A model that rests on it is an [approximation](crate::Dynamics::approximation).
        near: Option<String>,
    },
}

impl FromValue for Real {
    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Table(it) => {
                Ok(Self::Irrational { formula: it.get("formula")?, near: it.get("near")? })
            }
            other => String::from_value(other).map(Self::Exact),
        }
    }
}
