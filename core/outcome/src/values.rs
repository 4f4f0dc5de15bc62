//! Numbers and maps as the JSON has them.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Number, Value};

/// A rational number with all its digits. In JSON it is a number if its decimals end, and otherwise
/// text such as `"1/3"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exact(pub String);

impl Exact {
    pub fn is_zero(&self) -> bool {
        self.0 == "0"
    }

    pub fn to_f64(&self) -> f64 {
        let (numerator, denominator) = self.0.split_once('/').unwrap_or((&self.0, "1"));
        numerator.parse().unwrap_or(f64::NAN) / denominator.parse().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.parse::<Number>() {
            Ok(decimal) => decimal.serialize(serializer),
            Err(_) => self.0.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Number(decimal) => Ok(Self(decimal.to_string())),
            Value::String(fraction) => Ok(Self(fraction)),
            other => Err(de::Error::custom(format!("{other} is no number"))),
        }
    }
}

/// A measured or estimated number; `null` if it is not finite.
// With serde_json keeping all digits, a bare `f64` cannot be read inside a flattened field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<Number>")]
pub struct Float(pub f64);

impl Float {
    /// To six digits.
    pub fn about(number: f64) -> Self {
        Self(crate::words::significant(number, 6))
    }
}

impl From<Option<Number>> for Float {
    fn from(number: Option<Number>) -> Self {
        Self(number.and_then(|number| number.as_f64()).unwrap_or(f64::NAN))
    }
}

/// A JSON object whose keys are names, in their order.
#[derive(Clone, Debug, PartialEq)]
pub struct ByName<T>(pub Vec<(String, T)>);

impl<T> ByName<T> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

impl<T: fmt::Display> ByName<T> {
    /// As in `gain = 2, dt = 0.1`.
    pub fn in_words(&self) -> String {
        self.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    }
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, T: de::DeserializeOwned> Deserialize<'de> for ByName<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // By way of text, since `from_value` would put an exact number through a float.
        let read = |(name, value): (String, Value)| {
            Ok((name, serde_json::from_str(&value.to_string()).map_err(de::Error::custom)?))
        };
        Map::deserialize(deserializer)?.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }
}

/// Has each of these enums print as its word in the JSON.
macro_rules! display_as_in_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )*};
}
pub(crate) use display_as_in_json;
