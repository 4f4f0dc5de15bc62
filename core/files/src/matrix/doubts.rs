//! Other ways in which the text of a matrix could be meant.

use opacert_model::Rational;

use super::node::Span;
use super::token::{Kind, Token, Tokens};
use crate::error::Error;
use crate::formula::fault;
use crate::text::two_readings;
use crate::tree::exact_number;

/// The text's tokens if its commas are decimal points, in one or two ways, with the error to give if
/// one of them makes a matrix that fits. `None` if some comma with no space after it cannot be one.
pub(super) fn with_decimal_commas(text: &str, tokens: &Tokens) -> Option<(Vec<Vec<Token>>, Error)> {
    let all = &tokens.all;
    // In Python, and so between the bracketed rows of a list, a comma is never a decimal point.
    let kinds = || all.iter().map(|token| token.kind).filter(|kind| *kind != Kind::Sign("\n"));
    let is_nested =
        kinds().zip(kinds().skip(1)).any(|pair| pair == (Kind::Sign("["), Kind::Sign("[")));
    if !text.contains(',') || tokens.dialect.is_python() || is_nested && !tokens.dialect.matlab {
        return None;
    }
    let (mut merged, mut doubt, mut brackets) = (Vec::<Token>::new(), None, Vec::new());
    let mut rest = all.iter().peekable();
    while let Some(token) = rest.next() {
        match token.kind {
            Kind::Sign(sign @ ("(" | "[")) => brackets.push(sign),
            Kind::Sign(")" | "]") => _ = brackets.pop(),
            // Nobody pastes a spreadsheet into a call, so `diag([1,2])` has two entries.
            Kind::Sign(",") if !brackets.contains(&"(") && !token.is_spaced => {
                if let Some(after) = rest.next_if(|next| !next.is_spaced && !is_closing(next)) {
                    let before = merged
                        .last_mut()
                        .filter(|it| [it.kind, after.kind] == [Kind::Number; 2])?;
                    let help = two_readings(&text[before.span.clone()], &text[after.span.clone()])?;
                    doubt.get_or_insert(
                        fault(&token.span, "this may be a decimal comma").with_help(help),
                    );
                    before.span.end = after.span.end;
                    continue;
                }
            }
            _ => {}
        }
        merged.push(token.clone());
    }
    // A spreadsheet that writes decimal commas parts its cells by semicolons.
    let mut in_cells = merged.clone();
    in_cells
        .iter_mut()
        .filter(|it| it.kind == Kind::Sign(";"))
        .for_each(|it| it.kind = Kind::Sign(","));
    Some((vec![merged, in_cells], doubt?))
}

fn is_closing(token: &Token) -> bool {
    matches!(token.kind, Kind::Sign("]" | ";" | "\n"))
}

/// Cells copied from a spreadsheet have as many tabs on each line. Tabs that only indent or align
/// leave no hole in a column. This is the first line with one.
pub(super) fn gap_between_tabs(text: &str) -> Option<Span> {
    if !text.contains('\t') || text.contains(['[', ',', '=']) {
        return None;
    }
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let blanks = |line: &&str| line.split('\t').map(|cell| cell.trim().is_empty()).collect();
    let blanks: Vec<Vec<bool>> = lines.iter().map(blanks).collect();
    let width = blanks.first()?.len();
    if blanks.iter().any(|row| row.len() != width) {
        return None;
    }
    let mut filled = (0..width).filter(|&column| blanks.iter().any(|row| !row[column]));
    let row = filled.find_map(|column| blanks.iter().position(|row| row[column]))?;
    Some(span_of(lines[row], text))
}

/// A number in a table, whose minus sign may be typographic.
pub(super) fn cell_number(cell: &str) -> Result<Rational, String> {
    exact_number(&cell.replace(['−', '–'], "-"))
}

/// Where a slice of `text` lies in it.
pub(super) fn span_of(part: &str, text: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Why a matrix's labels show that its rows or columns are not in the model's order, if they do.
/// `names` has each list of names that the model gives.
pub(super) fn disorder(labels: &[&str], names: &[Vec<&str>]) -> Option<String> {
    let mut sorted = labels.to_vec();
    let stem = |label: &str| label.replace(|c: char| c.is_ascii_digit(), "");
    sorted.sort_by_key(|label| (label.len(), *label));
    let is_numbered = labels.iter().all(|label| stem(label) == stem(labels[0]));
    let named = names
        .iter()
        .find(|names| names.len() == labels.len() && labels.iter().all(|it| names.contains(it)));
    let expected = named.or(is_numbered.then_some(&sorted))?;
    let (found, expected) =
        labels.iter().zip(expected).find(|(found, expected)| found != expected)?;
    Some(format!(
        "the label `{found}` stands where the model has `{expected}`; labels do not reorder a matrix"
    ))
}
