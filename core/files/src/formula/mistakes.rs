//! Names the cause of the mistakes that people make in formulas.

use super::fault;
use super::token::{Kind, Token};
use crate::error::{Error, quoted};
use crate::text::DECIMAL_COMMA;

/// Token `at` is not what the grammar wants, which is `wanted`.
pub(super) fn unexpected(text: &str, tokens: &[Token], at: usize, wanted: &str) -> Error {
    let token = &tokens[at];
    let word = &text[token.span.clone()];
    if token.kind == Kind::End {
        let what = if at == 0 { "is empty" } else { "ends too soon" };
        return fault(&token.span, format!("the formula {what}: expected {wanted}"));
    }
    let before = at.checked_sub(1).map(|before| &tokens[before]);
    let after_value = before
        .filter(|before| matches!(before.kind, Kind::Number | Kind::Name | Kind::Sign(")" | "]")));
    let help = match (token.kind, after_value) {
        (Kind::Sign(","), _) if is_decimal_comma(tokens, at) => Some(DECIMAL_COMMA.into()),
        (Kind::Sign(","), Some(_)) => Some("conditions are joined by `and` or `or`".into()),
        (Kind::Sign("["), _) => Some(
            "group with round brackets; there are no vectors, so each state has a name of its own"
                .into(),
        ),
        (Kind::Sign(">"), None) if text[..token.span.start].ends_with('<') => {
            Some("write `!=`".into())
        }
        (Kind::Name, Some(_)) => Some(match word.to_lowercase().as_str() {
            lower @ ("and" | "or") => format!("write `{lower}`, in lower case"),
            "in" => "write a range as `0 <= x <= 1`".into(),
            "if" => "a choice is written `if(condition, a, b)`".into(),
            _ => missing_product(text, &tokens[at - 1], word),
        }),
        (Kind::Number | Kind::Sign("("), Some(before)) => Some(missing_product(text, before, word)),
        _ => None,
    };
    Error { help, ..fault(&token.span, format!("expected {wanted}, found {}", quoted(word))) }
}

fn missing_product(text: &str, before: &Token, word: &str) -> String {
    format!(
        "a product needs its `*`: {}",
        quoted(&format!("{}*{word}", &text[before.span.clone()]))
    )
}

/// Whether token `at` is a comma with digits hard on both sides.
pub(super) fn is_decimal_comma(tokens: &[Token], at: usize) -> bool {
    let Some([before, comma, after]) =
        at.checked_sub(1).and_then(|first| tokens.get(first..at + 2))
    else {
        return false;
    };
    [before.kind, comma.kind, after.kind] == [Kind::Number, Kind::Sign(","), Kind::Number]
        && before.span.end == comma.span.start
        && comma.span.end == after.span.start
}

/// What to write for a name or a function that other languages have.
pub(super) fn foreign(name: &str) -> Option<&'static str> {
    Some(match name {
        "π" | "PI" | "Pi" => "write `pi`",
        "e" => "write `exp(x)` for a power of e",
        "inf" | "Inf" | "infinity" => {
            "every number is finite; only a state's bound may be `inf` or `-inf`, by itself"
        }
        "true" | "True" | "false" | "False" => "write a comparison, or leave an optional set out",
        "pow" | "power" => "write `x^n`",
        "sgn" => "write `sign(x)`",
        "clip" | "sat" | "saturate" => "write `clamp(v, low, high)`",
        "where" | "ifelse" => "write `if(condition, a, b)`",
        "log10" => "write `ln(x)/ln(10)`",
        "log2" => "write `ln(x)/ln(2)`",
        "expit" | "logsig" => "write `sigmoid(x)`",
        "norm" => "write `sqrt(a^2 + b^2)`",
        "sind" | "cosd" | "tand" | "atand" | "atan2d" => {
            "angles are in radians: write `sin(x*pi/180)`"
        }
        "round" => "write `floor(x + 0.5)`, which rounds halves up",
        "fix" | "trunc" => "write `if(x < 0, ceil(x), floor(x))`",
        "rem" | "fmod" => "write `sign(a)*mod(abs(a), abs(b))`; `mod(a, b)` has the sign of `b`",
        _ => return None,
    })
}
