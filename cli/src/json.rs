//! Results as JSON. An exact number keeps all its digits.

use opacert_model::Rational;
use serde_json::Value;

pub fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Adds the entries of one object to another.
pub fn merge(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// A number where it has a decimal form that ends, and otherwise text such as `"1/3"`.
pub fn exact(number: &Rational) -> Value {
    let decimal = number.to_decimal().and_then(|digits| digits.parse().ok());
    decimal.map_or_else(|| number.to_string().into(), Value::Number)
}

/// A float to six digits, or `null` if it is not finite.
pub fn estimate(number: f64) -> Value {
    Rational::from_f64_rounded(number, 6).map_or(Value::Null, |rounded| rounded.to_f64().into())
}
