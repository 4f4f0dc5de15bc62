//! TOML to a tree, and back.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Entry, Item, Value, slips};
use crate::error::{Error, Place, Result};
use crate::formula::is_name;
use crate::text;

pub(crate) fn parse(source: &str) -> Result<Item> {
    text::check(source)?;
    let (table, errors) = DeTable::parse_recoverable(source);
    let faults = errors.iter().filter(|error| !is_bare_name(source, error));
    match faults.min_by_key(|error| error.span().map(|span| span.start)) {
        Some(error) => Err(explain(source, error)),
        None => Ok(Value::Table(entries(table.get_ref(), Depth::Root)?).into()),
    }
}

/// TOML wants quotes round a key such as `θ`. It can mean only one thing without them.
fn is_bare_name(source: &str, error: &toml::de::Error) -> bool {
    let rest = error.span().and_then(|span| source.get(span.start..));
    let letter = rest.and_then(|rest| rest.chars().next());
    error.message().starts_with("invalid unquoted key")
        && letter.is_some_and(|letter| is_name(&format!("_{letter}")))
}

fn explain(source: &str, error: &toml::de::Error) -> Error {
    let span = error.span();
    let at = span.as_ref().map_or(0, |span| span.start);
    let help = slips::in_toml(source, at);
    let message = match error.message() {
        "duplicate key" => "repeated name: this key is already in its table".into(),
        other => format!("not valid TOML: {other}"),
    };
    Error { message, help: help.map(Into::into), span }
}

/// How far a value is on the way to a variable's bound, which alone may be `inf`.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Root,
    Variables,
    Range,
    Elsewhere,
}

fn entries(table: &DeTable, depth: Depth) -> Result<Vec<Entry>> {
    let entries = table.iter().map(|(key, value)| {
        let depth = match (depth, &**key.get_ref()) {
            (Depth::Root, "state" | "input") => Depth::Variables,
            (Depth::Variables, _) => Depth::Range,
            _ => Depth::Elsewhere,
        };
        Ok(Entry {
            key: key.get_ref().to_string(),
            place: Place::at(key.span()),
            item: item(value, depth)?,
        })
    });
    entries.collect()
}

fn item(value: &Spanned<DeValue>, depth: Depth) -> Result<Item> {
    let place = Place::at(value.span());
    let number = |text: &str| Value::Number(text.trim_start_matches('+').replace('_', ""));
    let value = match value.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Boolean(truth) => Value::Boolean(*truth),
        DeValue::Integer(whole) if whole.radix() == 10 => number(whole.as_str()),
        DeValue::Float(real) if real.as_str().ends_with(|c: char| c.is_ascii_digit()) => {
            number(real.as_str())
        }
        DeValue::Float(real) if depth == Depth::Range && real.as_str().ends_with("inf") => {
            number(real.as_str())
        }
        DeValue::Float(_) => {
            let error = place.error("a number must be finite");
            return Err(error.with_help("only a state's bound may be `inf` or `-inf`"));
        }
        DeValue::Integer(_) | DeValue::Datetime(_) => {
            return Err(place.error("expected a decimal number, or a formula in quotes"));
        }
        DeValue::Array(items) => {
            Value::List(items.iter().map(|it| item(it, depth)).collect::<Result<_>>()?)
        }
        DeValue::Table(table) => Value::Table(entries(table, depth)?),
    };
    Ok(Item { value, place })
}

/// One `key = value` line for each entry.
pub(crate) fn lines<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    entries.into_iter().map(|entry| pair(entry, 0) + "\n").collect()
}

fn pair(Entry { key, item, .. }: &Entry, depth: usize) -> String {
    format!("{} = {}", as_key(key), write(&item.value, depth))
}

/// A text as a key of TOML. Unlike a value, it cannot go between three quotes.
pub fn as_key(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => format!("\\u{:04X}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

pub(crate) fn write(value: &Value, depth: usize) -> String {
    match value {
        Value::Number(text) => text.clone(),
        Value::Text(text) => in_quotes(text),
        Value::Boolean(truth) => truth.to_string(),
        Value::Null => unreachable!("only JSON has `null`"),
        Value::List(items) if items.iter().any(|item| item.value.has_parts()) => {
            let indent = "  ".repeat(depth);
            let line = |item: &Item| format!("{indent}  {},\n", write(&item.value, depth + 1));
            format!("[\n{}{indent}]", items.iter().map(line).collect::<String>())
        }
        Value::List(items) => {
            let items: Vec<_> = items.iter().map(|item| write(&item.value, depth)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Table(entries) => {
            let pairs: Vec<_> = entries.iter().map(|entry| pair(entry, depth)).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
    }
}

pub(crate) fn in_quotes(text: &str) -> String {
    toml::Value::from(text).to_string()
}
