//! Values from the user's TOML, with numbers kept as they were written.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Boolean(bool),
    /// A finite decimal as text, such as `-0.1` or `2e-3`. It has never been a float.
    Number(String),
    Text(String),
    List(Vec<Value>),
    Table(Parameters),
}

/// Named values, in the order in which they were written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameters(pub Vec<(String, Value)>);

impl Parameters {
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Reads a value. As a `String`, a number is its exact decimal text.
    pub fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        match self.value(name) {
            Some(value) => T::from_value(value).map_err(|why| format!("`{name}`: {why}").into()),
            None => T::if_absent().ok_or_else(|| format!("`{name}` is missing").into()),
        }
    }

    /// Sets a value, in place of any of that name.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.retain(|(key, _)| key != name);
        self.0.push((name.into(), value.into()));
        self
    }
}

/// A type that [`Parameters::get`] can return.
pub trait FromValue: Sized {
    fn from_value(value: &Value) -> Result<Self>;

    fn if_absent() -> Option<Self> {
        None
    }
}

fn mismatch<T>(expected: &str, found: &Value) -> Result<T> {
    Err(format!("expected {expected}, found {found}").into())
}

macro_rules! numbers {
    ($($number:ty: $expected:literal),+) => {$(
        impl FromValue for $number {
            fn from_value(value: &Value) -> Result<Self> {
                match value {
                    Value::Number(text) => text.parse().or_else(|_| mismatch($expected, value)),
                    _ => mismatch($expected, value),
                }
            }
        }

        impl From<$number> for Value {
            fn from(number: $number) -> Self {
                Value::Number(number.to_string())
            }
        }
    )+};
}

numbers!(f64: "a number", i32: "a whole number", i64: "a whole number", usize: "a whole number from 0 up");

impl FromValue for bool {
    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Boolean(truth) => Ok(*truth),
            _ => mismatch("true or false", value),
        }
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Number(text) | Value::Text(text) => Ok(text.clone()),
            _ => mismatch("a number or text", value),
        }
    }
}

impl FromValue for Parameters {
    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Table(table) => Ok(table.clone()),
            _ => mismatch("a table", value),
        }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::List(items) => items.iter().map(T::from_value).collect(),
            _ => mismatch("a list", value),
        }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Result<Self> {
        T::from_value(value).map(Some)
    }

    fn if_absent() -> Option<Self> {
        Some(None)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Value::Boolean(truth)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Text(text.into())
    }
}

impl From<Parameters> for Value {
    fn from(table: Parameters) -> Self {
        Value::Table(table)
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Boolean(truth) => write!(f, "{truth}"),
            Value::Number(text) => f.write_str(text),
            Value::Text(text) => write!(f, "{text:?}"),
            Value::List(items) => {
                write!(f, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Table(table) => {
                let entries: Vec<_> =
                    table.0.iter().map(|(key, value)| format!("{key} = {value}")).collect();
                write!(f, "{{ {} }}", entries.join(", "))
            }
        }
    }
}
