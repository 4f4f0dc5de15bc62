//! Reads a formula in a scope, and moves its errors to their place in the file.

use opacert_model::{Cond, Expr};

use super::parse::{Parser, Part};
use super::scope::{Context, Kinds, Scope};
use crate::error::{Error, Place, Result};
use crate::tree::Item;

impl Scope<'_> {
    pub fn value(&mut self, item: &Item, context: Context) -> Result<Expr> {
        self.read(item, context, Part::value).map(|(value, _)| value)
    }

    /// For a part of a longer text. An error's span is within that part.
    pub fn value_of(&mut self, text: &str, context: Context) -> Result<Expr> {
        Parser::new(self, text, context)?.whole()?.value()
    }

    pub fn condition(&mut self, item: &Item, context: Context) -> Result<Cond> {
        item.text("a condition in quotes, such as \"x < 1\"")?;
        self.read(item, context, Part::condition).map(|(condition, _)| condition)
    }

    pub(super) fn read<T>(
        &mut self,
        item: &Item,
        context: Context,
        meaning: fn(&Part) -> Result<T>,
    ) -> Result<(T, Kinds)> {
        let (text, source) = (item.formula()?, self.source);
        let locate = |error| locate(error, text, &item.place, source);
        let mut parser = Parser::new(self, text, context).map_err(locate)?;
        let meaning = parser.whole().and_then(|part| meaning(&part)).map_err(locate)?;
        Ok((meaning, parser.used))
    }
}

/// Moves an error's span from a formula to the file, where escapes may have shifted it.
pub(crate) fn locate(error: Error, formula: &str, place: &Place, source: &str) -> Error {
    let in_file = || {
        let (inner, outer) =
            (error.span.clone()?, place.span.clone().filter(|_| place.origin.is_none())?);
        let culprit = formula.get(inner.clone()).filter(|culprit| !culprit.is_empty())?;
        let written = source.get(outer.clone())?;
        let start = written.find(formula).map(|start| start + inner.start).or_else(|| {
            let earlier = formula[..inner.start].matches(culprit).count();
            written.match_indices(culprit).nth(earlier).map(|(start, _)| start)
        })?;
        Some(outer.start + start..outer.start + start + culprit.len())
    };
    let span = in_file().or(place.span.clone());
    Error { span, help: error.help, ..place.error(error.message) }
}
