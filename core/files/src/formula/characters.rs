//! Names the cause of a character that no formula has.

use super::fault;
use crate::error::Error;
use crate::text::stray_character;

/// No token starts at byte `at`.
pub(super) fn refusal(text: &str, at: usize) -> Error {
    let rest = &text[at..];
    let character = rest.chars().next().unwrap_or_default();
    let help = match character {
        '=' if rest.starts_with("=<") => Some("write `<=`"),
        '=' if rest.starts_with("=>") => Some("write `>=`"),
        '=' => Some("to compare, write `==`; a formula is only the right-hand side of an equation"),
        '&' | '∧' => Some("write `and`"),
        '|' | '∨' => Some("write `or`, or `abs(x)` for an absolute value"),
        '~' if rest.starts_with("~=") => Some("write `!=`"),
        '!' | '~' | '¬' => Some("write `not`"),
        '?' | ':' => Some("a choice is written `if(condition, a, b)`"),
        '²' | '³' | '¹' | '⁰' | '⁴'..='⁹' | '⁻' => {
            Some("write a power with `^`, as in `x^2`")
        }
        '√' => Some("write `sqrt(x)`"),
        '÷' => Some("write `/`"),
        '°' => Some("angles are in radians: write `30*pi/180`"),
        '%' => Some("there is no remainder or percentage; write 5% as `0.05`"),
        '{' | '}' => Some("group with round brackets; a finite set is `u == 0 or u == 1`"),
        '.' if rest[1..].starts_with(['*', '/', '^']) => {
            Some("every value is a scalar: leave out the `.`")
        }
        '.' => Some("functions have no prefix: write `sin(x)`, not `np.sin(x)`"),
        '\'' => Some("a formula gives the next value; for derivatives, use the `ode` model"),
        ';' => Some("arguments are separated by `,`, and a formula has no `;` at its end"),
        '#' => Some("a comment goes outside the quotes"),
        other => stray_character(other),
    };
    let shown = if character.is_ascii_graphic() {
        format!("`{character}`")
    } else {
        format!("`{}` (U+{:04X})", character.escape_debug(), u32::from(character))
    };
    let error = fault(&(at..at + character.len_utf8()), format!("unexpected {shown} in a formula"));
    Error { help: help.map(Into::into), ..error }
}
