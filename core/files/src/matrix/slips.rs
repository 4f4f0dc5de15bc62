//! The refusals that several forms of matrix share.

use super::node::Span;
use crate::error::{Error, quoted};
use crate::formula::fault;

pub(super) fn never_closed(opening: &Span) -> Error {
    fault(opening, "this bracket is never closed")
}

/// For a word that is neither a number nor a name.
pub(super) fn unreadable(text: &str, span: &Span) -> Error {
    let word = &text[span.clone()];
    let help = match word {
        _ if word.ends_with(['i', 'j']) => "entries are real, and a product needs its `*`",
        _ if word.contains(['O', 'o', 'l'])
            && word.replace(['O', 'o', 'l'], "0").parse::<f64>().is_ok() =>
        {
            "it has a letter in the place of a digit"
        }
        _ if word.contains(',') => crate::text::DECIMAL_COMMA,
        _ => "a decimal has one point, and a product needs its `*`",
    };
    fault(span, format!("cannot read {} as a number", quoted(word))).with_help(help)
}

pub(super) fn empty_cell(span: &Span) -> Error {
    fault(span, "there is an empty cell here").with_help("write 0 there, or delete its separator")
}

/// `index` counts from 0.
pub(super) fn empty_row(span: &Span, index: usize) -> Error {
    fault(span, format!("row {} is empty", index + 1)).with_help("fill it, or delete it")
}
