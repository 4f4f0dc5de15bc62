//! Users' words and numbers in SVG.

pub(crate) use opacert_outcome::words::rounded as number;

/// Text that stays text, in an element or a quoted attribute.
pub(crate) fn escape(text: &str) -> String {
    let text = text.replace('\r', "");
    // XML has no way to write these.
    let is_barred = |it| matches!(it, '\0'..' ' | '\u{fffe}' | '\u{ffff}') && !"\n\t".contains(it);
    maud::html! { (text.replace(is_barred, "\u{fffd}")) }.into_string()
}

/// At most so many characters, the last of them an ellipsis if some were cut.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() {
        return text.to_owned();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}
