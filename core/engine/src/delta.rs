//! A precision as a user types it.

use std::str::FromStr;

use opacert_model::{Named, Rational};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delta {
    /// Where the problem has a δ for each output, this multiplies them all.
    One(Rational),
    /// By the outputs' names.
    PerOutput(Vec<Named<Rational>>),
    /// The file's own δ, or this one if it gives none.
    IfAbsent(Rational),
}

/// Reads `0.5`, `1/3` or `range=0.5,speed=0.1`.
impl FromStr for Delta {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('=') {
            return precision(text).map(Self::One);
        }
        let entry = |entry: &str| {
            let (name, value) = entry.split_once('=').ok_or("each entry must be OUTPUT=NUMBER")?;
            Ok(Named { name: name.trim().to_owned(), value: precision(value)? })
        };
        text.split(',').map(entry).collect::<Result<_, String>>().map(Self::PerOutput)
    }
}

fn precision(text: &str) -> Result<Rational, String> {
    match text.trim().parse::<Rational>() {
        Ok(value) if value.is_negative() => Err("δ must not be negative".into()),
        Ok(value) => Ok(value),
        Err(_) if text.contains(',') => Err("write a decimal point, not a comma".into()),
        Err(why) => Err(why.to_string()),
    }
}
