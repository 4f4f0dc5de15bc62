//! JSON to a tree, and back.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Entry, Item, Value, slips};
use crate::error::{Error, Place, Result, quoted};
use crate::text;

/// Evidence itself goes five deep; the rest is room for a provenance.
const DEPTH: usize = 32;

pub(crate) fn parse(source: &str) -> Result<Item> {
    text::check(source)?;
    let body = source.trim_start_matches('\u{feff}');
    let root = serde_json::from_str(body).map_err(|why| explain(source, body, &why))?;
    item(source, root, 0)
}

fn explain(source: &str, body: &str, error: &serde_json::Error) -> Error {
    let lines = body.split_inclusive('\n').take(error.line().saturating_sub(1));
    let line_start = source.len() - body.len() + lines.map(str::len).sum::<usize>();
    let at = source.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let reason = error.to_string();
    let reason = reason.split(" at line ").next().unwrap_or_default();
    let help = slips::in_json(source, at);
    let span = Some(at..source.ceil_char_boundary(at + 1));
    Error { message: format!("not valid JSON: {reason}"), help: help.map(Into::into), span }
}

/// `raw` is a slice of `source`, which gives its place.
fn item(source: &str, raw: &RawValue, depth: usize) -> Result<Item> {
    let text = raw.get();
    let start = text.as_ptr().addr() - source.as_ptr().addr();
    // A list or a table is shown by its opening bracket.
    let place = Place::at(start..start + if text.starts_with(['[', '{']) { 1 } else { text.len() });
    if depth > DEPTH {
        return Err(place.error(format!("nested too deeply: the limit is {DEPTH} levels")));
    }
    let invalid = |why: serde_json::Error| place.error(format!("not valid JSON: {why}"));
    let inner = |raw| item(source, raw, depth + 1);
    let value = match text.bytes().next() {
        Some(b'"') => Value::Text(serde_json::from_str(text).map_err(invalid)?),
        Some(b't' | b'f') => Value::Boolean(text == "true"),
        Some(b'n') => Value::Null,
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
            Value::List(items.into_iter().map(inner).collect::<Result<_>>()?)
        }
        Some(b'{') => {
            let Pairs(pairs) = serde_json::from_str(text).map_err(invalid)?;
            let (mut entries, mut seen) = (Vec::new(), HashSet::new());
            for (key, value) in pairs {
                let name = inner(key)?;
                let key = name.text("a key")?.to_owned();
                if !seen.insert(key.clone()) {
                    return Err(name.place.error(format!("repeated key {}", quoted(&key))));
                }
                entries.push(Entry { key, place: name.place, item: inner(value)? });
            }
            Value::Table(entries)
        }
        _ => Value::Number(text.into()),
    };
    Ok(Item { value, place })
}

/// An object's members, repeated ones included.
struct Pairs<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Pairs<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Pairs(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Pairs<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> std::result::Result<Self, M::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

impl From<&serde_json::Value> for Value {
    fn from(value: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match value {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Boolean(*truth),
            Json::Number(number) => Self::Number(number.to_string()),
            Json::String(text) => Self::Text(text.clone()),
            Json::Array(items) => Self::list_of(items.iter().map(Self::from)),
            Json::Object(map) => {
                Self::table_of(map.iter().map(|(key, value)| (key.as_str(), value.into())))
            }
        }
    }
}

/// A file's text, with a row of weights or a step's inputs on one line.
pub(crate) fn write(value: &Value) -> String {
    indented(value, 0) + "\n"
}

fn indented(value: &Value, depth: usize) -> String {
    const SHORT: usize = 80;
    let in_quotes = |text: &str| serde_json::Value::from(text).to_string();
    let (brackets, parts): (_, Vec<(String, &Value)>) = match value {
        Value::Number(text) => return text.clone(),
        Value::Text(text) => return in_quotes(text),
        Value::Boolean(truth) => return truth.to_string(),
        Value::Null => return "null".into(),
        Value::List(items) => {
            (["[", "]"], items.iter().map(|item| (String::new(), &item.value)).collect())
        }
        Value::Table(entries) => {
            let parts =
                entries.iter().map(|entry| (in_quotes(&entry.key) + ": ", &entry.item.value));
            (["{", "}"], parts.collect())
        }
    };
    let [open, close] = brackets;
    let lines: Vec<_> =
        parts.iter().map(|(key, part)| format!("{key}{}", indented(part, depth + 1))).collect();
    let is_flat = parts.iter().all(|(_, part)| !part.has_parts());
    let is_short = lines.iter().map(String::len).sum::<usize>() <= SHORT;
    if is_flat && (is_short || open == "[") {
        return format!("{open}{}{close}", lines.join(", "));
    }
    let indent = "  ".repeat(depth);
    format!("{open}\n{indent}  {}\n{indent}{close}", lines.join(&format!(",\n{indent}  ")))
}
