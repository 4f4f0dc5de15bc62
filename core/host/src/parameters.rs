//! Turns the user's TOML into a plugin's parameters, and checks them against what it declares.

use opacert_abi::{Info, Parameter, Parameters, Type, Value};
use toml::de::{DeTable, DeValue};

use crate::{Error, error::suggest};

/// Reads `key = value` lines, which may be followed by nested tables.
pub fn from_toml(plugin: &str, text: &str) -> Result<Parameters, Error> {
    let table = DeTable::parse(text).map_err(|why| refuse(plugin, "", why.message().into()))?;
    from_table(plugin, table.get_ref())
}

/// Converts a parsed table. Numbers keep their digits.
pub fn from_table(plugin: &str, table: &DeTable) -> Result<Parameters, Error> {
    let entry = |(key, value): (&toml::Spanned<_>, &toml::Spanned<DeValue>)| {
        let key = ToString::to_string(key.get_ref());
        Ok((key.clone(), convert(plugin, &key, value.get_ref())?))
    };
    table.iter().map(entry).collect::<Result<_, _>>().map(Parameters)
}

fn convert(plugin: &str, key: &str, value: &DeValue) -> Result<Value, Error> {
    let not_decimal = || {
        refuse(
            plugin,
            key,
            format!("`{key}` must be a finite decimal number, text, a list or a table"),
        )
    };
    let number = |text: &str| Value::Number(text.trim_start_matches('+').replace('_', ""));
    Ok(match value {
        DeValue::Boolean(truth) => Value::Boolean(*truth),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(whole) if whole.radix() == 10 => number(whole.as_str()),
        DeValue::Integer(whole) => {
            i64::from_str_radix(whole.as_str(), whole.radix()).map_err(|_| not_decimal())?.into()
        }
        DeValue::Float(real) if real.as_str().ends_with(|c: char| c.is_ascii_digit()) => {
            number(real.as_str())
        }
        DeValue::Float(_) | DeValue::Datetime(_) => return Err(not_decimal()),
        DeValue::Array(items) => Value::List(
            items
                .iter()
                .map(|item| convert(plugin, key, item.get_ref()))
                .collect::<Result<_, _>>()?,
        ),
        DeValue::Table(table) => Value::Table(from_table(plugin, table)?),
    })
}

/// Refuses unknown names and wrong types.
pub fn check(info: &Info, given: &Parameters) -> Result<(), Error> {
    given.0.iter().try_for_each(|(name, value)| {
        let reason = match info.parameters.iter().find(|known| known.name == *name) {
            Some(known) if fits(value, &known.of_type) => return Ok(()),
            Some(known) => format!("`{name}` must be {}, not {value}", known.of_type),
            None => {
                let names: Vec<_> =
                    info.parameters.iter().map(|known| known.name.as_str()).collect();
                format!("unknown parameter `{name}`; {}", suggest(name, &names))
            }
        };
        Err(refuse(&info.name, name, reason))
    })
}

/// Also refuses missing values, and fills in the defaults.
pub fn complete(info: &Info, given: &Parameters) -> Result<Parameters, Error> {
    check(info, given)?;
    let mut all = Parameters::default();
    for Parameter { name, help, required, default, .. } in &info.parameters {
        match given.value(name).or(default.as_ref()) {
            Some(value) => all.0.push((name.clone(), value.clone())),
            None if *required => {
                return Err(refuse(&info.name, name, format!("`{name}` is missing ({help})")));
            }
            None => {}
        }
    }
    Ok(all)
}

fn fits(value: &Value, of_type: &Type) -> bool {
    match (of_type, value) {
        (Type::Integer, Value::Number(text)) => !text.contains(['.', 'e', 'E']),
        (Type::Choice(words), Value::Text(text)) => words.contains(text),
        (Type::Boolean, Value::Boolean(_))
        | (Type::Number, Value::Number(_))
        | (Type::Text, Value::Text(_))
        | (Type::List, Value::List(_))
        | (Type::Table, Value::Table(_))
        | (Type::Any, _) => true,
        _ => false,
    }
}

fn refuse(plugin: &str, parameter: &str, reason: String) -> Error {
    Error::BadParameter { plugin: plugin.into(), parameter: parameter.into(), reason }
}
