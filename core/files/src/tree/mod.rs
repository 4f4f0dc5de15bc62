//! TOML and JSON as one kind of tree, which keeps numbers as written and knows where each part is.

pub(crate) mod json;
mod slips;
pub(crate) mod toml;

use std::collections::HashMap;

use opacert_model::Rational;

use crate::error::{Error, Place, Result, quoted};
use crate::limits::{DECIMAL_EXPONENT, NUMBER_CHARACTERS, at_most};

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// A decimal.
    Number(String),
    Text(String),
    Boolean(bool),
    Null,
    List(Vec<Item>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: String,
    /// The key's place.
    pub place: Place,
    pub item: Item,
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self { value, place: Place::default() }
    }
}

/// A number where it has a decimal, and otherwise a quotient in quotes.
impl From<&Rational> for Value {
    fn from(number: &Rational) -> Self {
        number.to_decimal().map_or_else(|| Self::Text(number.to_string()), Self::Number)
    }
}

impl Value {
    pub fn list_of(values: impl IntoIterator<Item = Self>) -> Self {
        Self::List(values.into_iter().map(Item::from).collect())
    }

    pub fn table_of<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Table(entries.into_iter().map(|(key, value)| Entry::new(key, value)).collect())
    }

    pub fn has_parts(&self) -> bool {
        matches!(self, Self::List(_) | Self::Table(_))
    }
}

impl Entry {
    pub fn new(key: &str, value: Value) -> Self {
        Self { key: key.into(), place: Place::default(), item: value.into() }
    }
}

impl Item {
    pub fn expected(&self, what: &str) -> Error {
        let found = match &self.value {
            Value::Number(text) => format!("the number {}", quoted(text)),
            Value::Text(text) => format!("the text {}", quoted(text)),
            Value::Boolean(truth) => format!("`{truth}`"),
            Value::Null => "`null`".into(),
            Value::List(_) => "a list".into(),
            Value::Table(_) => "a table".into(),
        };
        self.place.error(format!("expected {what}, found {found}"))
    }

    pub fn text(&self, what: &str) -> Result<&str> {
        if let Value::Text(text) = &self.value { Ok(text) } else { Err(self.expected(what)) }
    }

    pub fn boolean(&self) -> Result<bool> {
        if let Value::Boolean(it) = self.value {
            Ok(it)
        } else {
            Err(self.expected("true or false"))
        }
    }

    pub fn list(&self, what: &str) -> Result<&[Item]> {
        if let Value::List(items) = &self.value { Ok(items) } else { Err(self.expected(what)) }
    }

    pub fn table(&self) -> Result<Table<'_>> {
        match &self.value {
            Value::Table(entries) => Ok(Table { entries, place: &self.place }),
            _ => Err(self.expected("a table of names and values")),
        }
    }

    /// Every text in quotes, at any depth.
    pub fn texts(&self) -> Vec<(&str, &Place)> {
        match &self.value {
            Value::Text(text) => vec![(text, &self.place)],
            Value::List(items) => items.iter().flat_map(Self::texts).collect(),
            Value::Table(entries) => entries.iter().flat_map(|entry| entry.item.texts()).collect(),
            _ => Vec::new(),
        }
    }

    /// Visits the item and then its parts, at any depth.
    pub fn visit(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.visit(visit)),
            Value::Table(entries) => entries.iter_mut().for_each(|entry| entry.item.visit(visit)),
            _ => {}
        }
    }

    /// The text of a formula. A bare number is one too.
    pub fn formula(&self) -> Result<&str> {
        match &self.value {
            Value::Number(text) | Value::Text(text) => Ok(text),
            _ => Err(self.expected("a formula in quotes")),
        }
    }

    /// A number, which in quotes may be a quotient.
    pub fn number(&self) -> Result<Rational> {
        let text = self.formula().map_err(|_| self.expected("a number"))?;
        exact_number(text).map_err(|why| self.place.error(why))
    }

    /// A whole number of steps, up to a limit.
    pub fn steps(&self, limit: usize) -> Result<usize> {
        let number = self.number()?;
        if !number.is_integer() || number.is_negative() {
            return Err(self.expected("a whole number of steps, from 0 up"));
        }
        let steps = number.to_integer().and_then(|steps| steps.try_into().ok());
        let steps = steps.ok_or_else(|| self.expected(&format!("at most {limit} steps")))?;
        at_most(limit, steps, "steps", &self.place).map(|()| steps)
    }

    /// The value that goes with one of some words.
    pub fn choice<T: Clone>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let word = self.text(&format!("a {what} in quotes"))?;
        let chosen = choices.iter().find(|(name, _)| *name == word);
        chosen.map(|(_, value)| value.clone()).ok_or_else(|| {
            let error = self.place.error(format!("unknown {what} {}", quoted(word)));
            error.suggesting(word, choices.iter().map(|(name, _)| *name))
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub entries: &'a [Entry],
    pub place: &'a Place,
}

impl<'a> Table<'a> {
    pub fn get(self, key: &str) -> Option<&'a Item> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.item)
    }

    pub fn require(self, key: &str) -> Result<&'a Item> {
        self.get(key).ok_or_else(|| self.place.error(format!("`{key}` is missing")))
    }

    /// The table under a key, or an empty one.
    pub fn section(self, key: &str) -> Result<Self> {
        self.get(key).map_or(Ok(Self { entries: &[], place: self.place }), Item::table)
    }

    /// The item under each of `keys`. Any other key is refused as an unknown `what`.
    pub fn by_keys(self, what: &str, keys: &[&str]) -> Result<Vec<Option<&'a Item>>> {
        let indices: HashMap<&str, usize> = keys.iter().copied().zip(0..).collect();
        let mut items = vec![None; keys.len()];
        for Entry { key, place, item } in self.entries {
            let index = indices.get(key.as_str()).ok_or_else(|| {
                let error = place.error(format!("unknown {what} {}", quoted(key)));
                error.suggesting(key, keys.iter().copied())
            })?;
            items[*index] = Some(item);
        }
        Ok(items)
    }

    /// Refuses any key but these.
    pub fn only(self, keys: &[&str]) -> Result<Self> {
        self.by_keys("key", keys).map(|_| self)
    }

    /// One item for each state, input or output, in the order of `names`.
    pub fn one_each(self, what: &str, names: &[&str]) -> Result<Vec<&'a Item>> {
        let items = self.by_keys(what, names)?.into_iter().zip(names);
        items.map(|(item, name)| item.ok_or_else(|| self.lacks(what, name))).collect()
    }

    pub fn lacks(self, what: &str, name: &str) -> Error {
        self.place.error(format!("the {what} `{name}` is missing here"))
    }
}

/// Reads a decimal or a quotient of two, within the limits.
pub(crate) fn exact_number(text: &str) -> std::result::Result<Rational, String> {
    if text.len() > NUMBER_CHARACTERS {
        return Err(format!("the number is too long: the limit is {NUMBER_CHARACTERS} characters"));
    }
    for (_, exponent) in text.split('/').filter_map(|part| part.split_once(['e', 'E'])) {
        let size = exponent.trim_start_matches(['+', '-']);
        let is_whole = !size.is_empty() && size.bytes().all(|byte| byte.is_ascii_digit());
        if is_whole && !size.parse().is_ok_and(|size: usize| size <= DECIMAL_EXPONENT) {
            return Err(format!(
                "the number's exponent is too large: the limit is {DECIMAL_EXPONENT}"
            ));
        }
    }
    text.parse().map_err(|why| {
        format!("{}: {why}; write a decimal, or a quotient such as \"1/30\"", quoted(text))
    })
}
