//! Keys in the wrong table. TOML gives a key to the last table above it, so a setting that is added
//! at the end of a file does not reach the top.

use std::collections::HashSet;

use super::{SETS, SETTINGS};
use crate::error::{Error, Result};
use crate::formula::names_in;
use crate::tree::{Entry, Table, Value};

/// For a file that was refused: the real cause, if the file is read once its keys are moved.
/// `delta` may well be a steering angle, so nothing less shows that a key is misplaced.
pub(super) fn cause(root: Table, is_read: impl FnOnce(Table) -> bool) -> Option<Error> {
    if let Some(set) = root.entries.iter().find(|entry| is_set(entry)) {
        let error = set.place.error(format!("`{}` is not a setting", set.key));
        return Some(error.with_help("a set goes under `[sets]`"));
    }
    let (mut entries, mut moved, mut first) = (root.entries.to_vec(), Vec::new(), None);
    for Entry { key: table, item, .. } in &mut entries {
        let Value::Table(inner) = &mut item.value else { continue };
        let is_stray = |entry: &mut Entry| is_setting(entry) && root.get(&entry.key).is_none();
        for stray in inner.extract_if(.., is_stray) {
            first.get_or_insert_with(|| not_the_setting(&stray, table));
            moved.push(stray);
        }
    }
    entries.extend(moved);
    first.filter(|_| is_read(Table { entries: &entries, ..root }))
}

/// For a file that was read: `horizon = 10` below `[constants]` is a constant that nothing uses.
pub(super) fn warnings(root: Table) -> Result<Vec<Error>> {
    let tables = root.entries.iter().filter_map(|entry| entry.item.table().ok());
    let items = root.entries.iter().chain(tables.flat_map(|table| table.entries));
    let formulas = items.filter_map(|entry| entry.item.formula().ok());
    let used: HashSet<&str> = formulas.flat_map(names_in).collect();
    let mut warnings = Vec::new();
    for table in ["constants", "definitions", "output"] {
        for entry in root.section(table)?.entries.iter().filter(|entry| is_setting(entry)) {
            if matches!(entry.item.value, Value::Number(_)) && !used.contains(entry.key.as_str()) {
                warnings.push(not_the_setting(entry, table));
            }
        }
    }
    Ok(warnings)
}

fn is_setting(entry: &Entry) -> bool {
    SETTINGS.contains(&entry.key.as_str())
}

fn is_set(entry: &Entry) -> bool {
    SETS.contains(&entry.key.as_str()) && matches!(entry.item.value, Value::Text(_))
}

fn not_the_setting(Entry { key, place, .. }: &Entry, table: &str) -> Error {
    let error =
        place.error(format!("`{key}` is an entry of `[{table}]` here, and not the setting"));
    error.with_help("a setting goes at the top of the file, before the first table")
}
