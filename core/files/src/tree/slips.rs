//! Names the likely cause where a TOML or JSON parser gave up, at some byte of the text.

use crate::text::{DECIMAL_COMMA, stray_character};

pub(super) fn in_toml(text: &str, at: usize) -> Option<&'static str> {
    if is_object(text) {
        return Some("this looks like JSON, as evidence is; a problem file is TOML");
    }
    let line = line_at(text, at)?;
    if line.contains('\r') {
        return Some("lines end with a carriage return alone; save with Unix or Windows line ends");
    }
    let line = line.split('#').next()?;
    let bare = outside_quotes(line);
    let (key, value) = bare
        .split_once('=')
        .map_or((bare.trim(), None), |(key, value)| (key.trim(), Some(value.trim())));
    let has_spaced_numbers = |list: &str| {
        let is_number = |word: &str| word.parse::<f64>().is_ok();
        let words: Vec<_> =
            list.split(['[', ']', ' ', ';']).filter(|word| !word.is_empty()).collect();
        words.windows(2).any(|pair| is_number(pair[0]) && is_number(pair[1]))
    };
    let cause = match value {
        _ if key.starts_with('%') || bare.contains("//") || bare.contains(" % ") => {
            "a comment starts with `#`"
        }
        _ if line.matches('"').count() % 2 == 1 => {
            "the quotes are not closed; a formula of several lines goes between three quotes"
        }
        None if key.contains(':') => "each line is `name = value`",
        None => return in_either(&bare),
        Some(_) if crate::formula::is_name(key) && key.contains('[') => {
            "a name with an index goes in quotes left of `=`, as in `\"x[0]\" = [0, 1]`"
        }
        Some(_) if key.contains(['(', '[', '\'', '+']) => {
            "left of `=` goes the state's name alone: `x = \"x + u\"` gives the next value of x"
        }
        Some(value) if value.ends_with(';') => "a line has no `;` at its end",
        Some(value) if value.starts_with('(') && value.contains(',') => {
            "bounds go in square brackets: `[0, 1]`"
        }
        Some(value) if value.starts_with('[') && has_spaced_numbers(value) => {
            "a list has commas, and a matrix is a list of rows: `[[1, 0], [0, 1]]`"
        }
        Some(value) if value.contains(|c: char| c.is_alphabetic() || "+*/^<>".contains(c)) => {
            "a formula or a word goes in quotes, as in \"-pi/2\""
        }
        Some(_) => return in_either(&bare),
    };
    in_either(&bare).or(Some(cause))
}

pub(super) fn in_json(text: &str, at: usize) -> Option<&'static str> {
    let bare = outside_quotes(line_at(text, at).unwrap_or_default());
    let cause = if bare.contains("//") || bare.contains("/*") {
        "JSON has no comments; put notes in \"provenance\""
    } else if !is_object(text) && !bare.starts_with("```") {
        return Some("evidence is a JSON object: a certificate or a witness");
    } else if text.get(..at)?.trim_end().ends_with(',') && text[at..].starts_with([']', '}']) {
        "JSON allows no trailing comma; delete the one before this"
    } else if bare.contains('\'') {
        "JSON takes double quotes"
    } else if bare.contains("NaN") || bare.contains("Infinity") {
        "every number must be finite"
    } else if bare.contains(['/', '*']) {
        "a quotient or a formula goes in quotes, as in \"1/30\""
    } else {
        return in_either(&bare);
    };
    Some(cause)
}

fn in_either(bare: &str) -> Option<&'static str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let digits_round =
        |at: usize| (bare[..at].ends_with(is_digit), bare[at + 1..].starts_with(is_digit));
    let has_bare_point = bare
        .match_indices('.')
        .any(|(at, _)| matches!(digits_round(at), (true, false) | (false, true)));
    // Within a list, such a comma only separates two numbers.
    let mut depth = 0;
    let has_decimal_comma = bare.char_indices().any(|(at, character)| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0 && digits_round(at) == (true, true)
    });
    let is_fence = bare.starts_with("```");
    bare.chars()
        .find_map(stray_character)
        .or(is_fence.then_some("delete this line, which is Markdown"))
        .or(has_decimal_comma.then_some(DECIMAL_COMMA))
        .or(has_bare_point
            .then_some("outside quotes, a number needs a digit on each side of its point: `0.5`"))
}

fn is_object(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with('{')
}

fn line_at(text: &str, at: usize) -> Option<&str> {
    let start = text.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    text[start..].trim_start_matches('\u{feff}').lines().next()
}

fn outside_quotes(line: &str) -> String {
    line.split('"').step_by(2).collect()
}
