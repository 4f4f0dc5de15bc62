//! A result may be sent to others, so it does not tell where the user keeps their files.

use std::path::Path;

use opacert_outcome::Outcome;
use serde_json::Value;

/// The text of `result.json`.
pub fn shareable_json(outcome: &Outcome) -> String {
    let mut json = serde_json::to_value(outcome).expect("all of an outcome's keys are text");
    remove_folders(&mut json);
    format!("{json:#}\n")
}

/// Cuts each path that starts at the root, or above the working folder, down to its last part.
/// A path is told from a formula, and its end is found in spite of spaces, by asking the disk.
fn without_folders(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let starts_a_word = kept
            .chars()
            .next_back()
            .is_none_or(|last| last.is_whitespace() || "`'\"([=:".contains(last));
        let folder = if starts_a_word { leading_folder(rest) } else { None };
        kept.extend(folder.is_none().then_some(next));
        rest = &rest[folder.unwrap_or(next.len_utf8())..];
    }
    kept
}

/// The same for all the text in a JSON value.
fn remove_folders(value: &mut Value) {
    match value {
        Value::String(text) => *text = without_folders(text),
        Value::Array(items) => items.iter_mut().for_each(remove_folders),
        Value::Object(entries) => entries.values_mut().for_each(remove_folders),
        _ => {}
    }
}

/// The length of the longest such folder that the text starts with.
fn leading_folder(text: &str) -> Option<usize> {
    if !(text.starts_with('/') || text.starts_with("../")) {
        return None;
    }
    let ends = text.match_indices('/').map(|(slash, _)| slash + 1);
    let folders = ends.take_while(|end| Path::new(&text[..*end]).is_dir());
    folders.last().filter(|end| !text[..*end].trim_matches('/').is_empty())
}
