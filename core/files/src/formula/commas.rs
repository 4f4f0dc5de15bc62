//! Commas in a call that may have been meant as decimal points.

use super::read::locate;
use super::token::{Kind, tokens};
use super::{fault, mistakes};
use crate::error::{Error, Place};
use crate::text::two_readings;

/// A bracket that is still open.
struct Open<'a> {
    /// The name before a round one.
    function: Option<&'a str>,
    commas: usize,
    doubt: Option<Error>,
}

/// The first comma that leaves a formula with two meanings, as in `min(x, 0,9)`.
///
/// Only `min` and `max` take any number of arguments. Elsewhere their count shows what a comma is,
/// as in `clamp(x,0,1)` and `max(0,1-x)`, unless what follows it is no number of its own: `0,05`.
pub(crate) fn doubtful_comma(text: &str, place: &Place, source: &str) -> Option<Error> {
    comma_in_doubt(text).map(|doubt| locate(doubt, text, place, source))
}

/// The same, with its place in the formula.
pub(crate) fn comma_in_doubt(text: &str) -> Option<Error> {
    let tokens = tokens(text).ok()?;
    let word = |at: usize| &text[tokens[at].span.clone()];
    let mut brackets: Vec<Open> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Sign(sign @ ("(" | "[")) => {
                let is_call = sign == "(" && at > 0 && tokens[at - 1].kind == Kind::Name;
                let function = is_call.then(|| word(at - 1));
                brackets.push(Open { function, commas: 0, doubt: None });
            }
            Kind::Sign(",") => {
                let open = brackets.last_mut()?;
                open.commas += 1;
                if open.function.is_some()
                    && mistakes::is_decimal_comma(&tokens, at)
                    && let Some(help) = two_readings(word(at - 1), word(at + 1))
                {
                    let doubt = fault(&token.span, "this comma may be a decimal point");
                    if matches!(word(at + 1).as_bytes(), [b'0', b'0'..=b'9', ..]) {
                        return Some(doubt.with_help(help));
                    }
                    open.doubt.get_or_insert(doubt.with_help(help));
                }
            }
            Kind::Sign(")" | "]") => {
                if let Open { function: Some("min" | "max"), commas: 2.., doubt: Some(doubt) } =
                    brackets.pop()?
                {
                    return Some(doubt);
                }
            }
            _ => {}
        }
    }
    None
}
