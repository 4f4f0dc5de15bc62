//! Splits a formula into numbers, names and signs.

use std::ops::Range;

use super::{characters, fault};
use crate::error::Result;
use crate::limits::TERMS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Name,
    /// An operator, a bracket or a word of logic, in its usual spelling.
    Sign(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

pub(super) const WORDS: [&str; 3] = ["and", "or", "not"];
/// Each comes before any that it starts with.
const SIGNS: [&str; 16] =
    ["<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "^", "(", ")", "[", "]", ","];
const SPELLINGS: [(&str, &str); 8] = [
    ("**", "^"),
    ("−", "-"),
    ("×", "*"),
    ("·", "*"),
    ("⋅", "*"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
];

/// The last token is `End`, at the place of the one before it.
pub(super) fn tokens(text: &str) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let (kind, length) = first_token(rest).ok_or_else(|| characters::refusal(text, start))?;
        let span = start..start + length;
        if tokens.len() == TERMS {
            return Err(too_many_terms(&span));
        }
        tokens.push(Token { kind, span });
        rest = rest[length..].trim_start();
    }
    let span = tokens.last().map_or(0..0, |last| last.span.clone());
    tokens.push(Token { kind: Kind::End, span });
    Ok(tokens)
}

pub(super) fn too_many_terms(span: &Range<usize>) -> crate::Error {
    fault(span, format!("the file's formulas are too large: the limit is {TERMS} terms"))
        .with_help("each call of a network counts as many terms as it has weights")
}

pub(crate) fn first_token(text: &str) -> Option<(Kind, usize)> {
    if text.starts_with(starts_name) {
        let name = &text[..name_length(text)];
        let word = WORDS.into_iter().find(|word| *word == name);
        return Some((word.map_or(Kind::Name, Kind::Sign), name.len()));
    }
    if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        return Some((Kind::Number, number_length(text)));
    }
    let mut signs = SPELLINGS.into_iter().chain(SIGNS.map(|sign| (sign, sign)));
    let (written, sign) = signs.find(|(written, _)| text.starts_with(written))?;
    Some((Kind::Sign(sign), written.len()))
}

fn number_length(text: &str) -> usize {
    fn after_digits(text: &str) -> &str {
        text.trim_start_matches(|c: char| c.is_ascii_digit())
    }
    let rest = after_digits(text);
    let rest = rest.strip_prefix('.').map_or(rest, after_digits);
    let exponent = rest
        .strip_prefix(['e', 'E'])
        .map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed))
        .filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit()));
    text.len() - exponent.map_or(rest, after_digits).len()
}

fn starts_name(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character)
}

/// Unicode lets a name hold `·`, which is a product here, and invisible joiners.
fn continues_name(character: char) -> bool {
    let is_excluded = matches!(character, '·' | '\u{200c}' | '\u{200d}');
    (unicode_ident::is_xid_continue(character) && !is_excluded) || ('₀'..='₉').contains(&character)
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && name_length(text) == text.len()
}

/// A name may hold indices, as `x[0]` and `x[0]_hat` do.
fn name_length(text: &str) -> usize {
    let mut rest = text.trim_start_matches(continues_name);
    while let Some(index) =
        rest.strip_prefix('[').filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))
        && let Some(after) =
            index.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(']')
    {
        rest = after.trim_start_matches(continues_name);
    }
    text.len() - rest.len()
}

/// All that may be a name in a text, which need not be a formula.
pub(crate) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !continues_name(c)).filter(|word| word.starts_with(starts_name))
}

/// The names that a formula uses as values. One that cannot be split has none.
pub(crate) fn names_in(text: &str) -> Vec<&str> {
    let tokens = tokens(text).unwrap_or_default();
    let pairs = tokens.windows(2);
    let values = pairs.filter(|pair| pair[0].kind == Kind::Name && pair[1].kind != Kind::Sign("("));
    values.map(|pair| &text[pair[0].span.clone()]).collect()
}

/// The formula with each use of a name replaced.
pub(crate) fn with_name_replaced(text: &str, name: &str, by: &str) -> String {
    let mut replaced = text.to_owned();
    for token in tokens(text).unwrap_or_default().into_iter().rev() {
        if token.kind == Kind::Name && text[token.span.clone()] == *name {
            replaced.replace_range(token.span, by);
        }
    }
    replaced
}

/// Their names are reserved.
pub(super) const FUNCTIONS: [&str; 14] = [
    "exp", "ln", "log", "sqrt", "sin", "cos", "tan", "tanh", "abs", "relu", "min", "max", "clamp",
    "if",
];

/// A name that the file declares hides these.
pub(super) const LATER_FUNCTIONS: [&str; 18] = [
    "atan", "asin", "acos", "atan2", "arctan", "arcsin", "arccos", "arctan2", "sinh", "cosh",
    "hypot", "sigmoid", "sign", "floor", "ceil", "mod", "interp1", "interp",
];

pub(crate) fn is_function(name: &str) -> bool {
    FUNCTIONS.contains(&name) || LATER_FUNCTIONS.contains(&name)
}
