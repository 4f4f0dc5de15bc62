//! Formulas: from text to the graph, and back.

mod call;
mod characters;
mod commas;
mod constant;
mod definitions;
mod derived;
mod like_terms;
mod mistakes;
mod parse;
mod print;
mod read;
mod scope;
mod table;
mod token;

use std::ops::Range;

pub(crate) use commas::{comma_in_doubt, doubtful_comma};
pub(crate) use constant::{enclosures, no_value};
pub(crate) use read::locate;

pub(crate) use print::SharingPrinter;
pub use print::{condition, formula, variable_names};
pub(crate) use scope::{Context, Kinds, Scope, Symbol, check_name, check_network_name};
pub(crate) use token::{
    Kind, first_token, is_function, is_name, names_in, with_name_replaced, words_in,
};

use crate::error::Error;

/// An error whose span is within a formula, and not yet within the file.
pub(crate) fn fault(span: &Range<usize>, message: impl Into<String>) -> Error {
    Error { message: message.into(), help: None, span: Some(span.clone()) }
}
