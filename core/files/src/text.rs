//! From bytes to text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result, quoted};
use crate::limits::FILE_BYTES;

pub(crate) const DECIMAL_COMMA: &str = "a decimal number takes a point, not a comma: `0.5`";

/// How to write either meaning, if two numbers round a comma could also be one.
pub(crate) fn two_readings(left: &str, right: &str) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let digits = right.len() - right.trim_start_matches(is_digit).len();
    let decimal = (digits > 0 && !right.contains('.')).then(|| format!("{left}.{right}"));
    let thousands = (digits == 3 && left.len() <= 3 && !left.starts_with('0'))
        .then(|| format!("{left}{right}"));
    let one: Vec<_> = decimal.iter().chain(&thousands).map(|number| quoted(number)).collect();
    (left.chars().all(is_digit) && !one.is_empty()).then(|| {
        let two = quoted(&format!("{left}, {right}"));
        format!("write {} for one number, or {two}, with a space, for two", one.join(" or "))
    })
}

/// Reads a file with [`decode`], and stops at the limit on its size.
pub fn read_text(path: &Path) -> Result<String> {
    read_stream(File::open(path).map_err(unreadable)?)
}

/// [`read_text`] for standard input and the like.
pub fn read_stream(stream: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    stream.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len())?;
    Ok(decode(&bytes))
}

fn unreadable(why: std::io::Error) -> Error {
    Error::new(format!("cannot read the file: {why}"))
}

/// Decodes UTF-8, or UTF-16 after a byte-order mark. Any other byte becomes U+FFFD, which does no
/// harm in a comment and is refused in a name or a formula.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > FILE_BYTES {
        return Err(Error::new(format!(
            "the file is too large: the limit is {} MiB",
            FILE_BYTES >> 20
        )));
    }
    Ok(())
}

/// Refuses what is too large, or no text at all.
pub(crate) fn check(text: &str) -> Result<()> {
    check_size(text.len())?;
    if text.contains('\0') {
        let error = Error::new("the file holds NUL bytes, so it is not text in UTF-8");
        return Err(error.with_help("save it as plain text, in UTF-8"));
    }
    Ok(())
}

/// What to say about a character that word processors and old encodings bring in.
pub(crate) fn stray_character(character: char) -> Option<&'static str> {
    Some(match character {
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' => {
            "these are typographic quotes; use straight ones: \""
        }
        '−' | '–' | '—' => "this is a typographic dash; for a minus sign, type `-`",
        '\u{a0}' | '\u{202f}' | '\u{3000}' | '\u{2000}'..='\u{200d}' | '\u{feff}' => {
            "this is an invisible or non-breaking space; delete it, or type a plain space"
        }
        '，' => "this is a full-width comma; type `,`",
        '\u{fffd}' => "the file is not in UTF-8; save it again in that encoding",
        _ => return None,
    })
}
