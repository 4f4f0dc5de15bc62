//! Formulas: from text to the graph, and back.

mod call;
mod characters;
mod commas;
mod definitions;
mod mistakes;
mod parse;
mod print;
mod read;
mod scope;
mod token;

use std::ops::Range;

pub(crate) use commas::doubtful_comma;

pub(crate) use print::SharingPrinter;
pub use print::{condition, formula, variable_names};
pub(crate) use scope::{Context, Kinds, Scope, check_name, check_network_name};
pub(crate) use token::{is_name, names_in, with_name_replaced};

use crate::error::Error;

/// An error whose span is within a formula, and not yet within the file.
fn fault(span: &Range<usize>, message: impl Into<String>) -> Error {
    Error { message: message.into(), help: None, span: Some(span.clone()) }
}
