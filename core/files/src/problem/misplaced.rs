//! Keys in the wrong table. TOML gives a key to the last table above it, so a setting or a set
//! that is added at the end of a file does not reach its home.

use std::collections::{HashMap, HashSet};

use opacert_model::{Expr, Named, Problem};

use super::file::{LOOK_BACK, NOTE, ProblemFile, SETS, SETTINGS};
use crate::error::Error;
use crate::formula::{names_in, words_in};
use crate::tree::{Entry, Item, Table, Value};

/// An entry that is named like a setting or a set, and stands elsewhere.
struct Stray<'a> {
    /// The keys of the tables that it is in, from the outermost.
    path: Vec<&'a str>,
    entry: &'a Entry,
}

/// For a file that was refused: the real cause, if the file is read once its keys are moved.
/// `delta` may well be a steering angle, so nothing less shows that a key is misplaced.
pub(super) fn cause(root: Table, is_read: impl FnOnce(Table) -> bool) -> Option<Error> {
    let is_text = |entry: &Entry| matches!(entry.item.value, Value::Text(_));
    if let Some(set) = root.entries.iter().find(|it| SETS.contains(&&*it.key) && is_text(it)) {
        let error = set.place.error(format!("`{}` is not a setting", set.key));
        return Some(error.with_help("a set goes under `[sets]`"));
    }
    let sets = root.section("sets").ok()?;
    let mut strays = strays(root);
    strays.retain(|it| if is_set(it.entry) { sets } else { root }.get(&it.entry.key).is_none());
    let error = strays.first()?.error();
    let (moved_sets, settings): (Vec<_>, Vec<_>) =
        strays.iter().map(|stray| stray.entry.clone()).partition(is_set);
    let mut entries = without(root.entries, &strays);
    entries.retain(|entry| entry.key != "sets");
    entries.extend(settings);
    entries.push(Entry::new(
        "sets",
        Value::Table([without(sets.entries, &strays), moved_sets].concat()),
    ));
    is_read(Table { entries: &entries, ..root }).then_some(error)
}

/// For a file that was read: `horizon = 10` below `[constants]` is a constant that nothing uses.
///
/// Only a plugin knows what its own tables mean, so `is_same` tells whether it writes the same
/// system for another file.
pub(super) fn slips(
    root: Table,
    file: &ProblemFile,
    mut is_same: impl FnMut(Table) -> bool,
) -> Vec<Error> {
    let mut strays = strays(root);
    if strays.is_empty() {
        return Vec::new();
    }
    let Problem { graph, states, inputs, definitions, outputs, .. } = &file.problem;
    let mut used = used_names(root, file);
    used.extend(states.iter().chain(inputs).map(|variable| variable.name.as_str()));

    strays.retain(|stray| {
        let name = stray.entry.key.as_str();
        // No setting depends on the state, so `norm = "abs(x)"` is none.
        let is_constant = |formulas: &[Named<Expr>]| {
            let formula = formulas.iter().find(|formula| formula.name == name)?;
            Some(graph.variables_in([formula.value.0]).is_empty())
        };
        match stray.path[..] {
            ["output"] => is_constant(outputs) == Some(true),
            _ if used.contains(name) => false,
            ["constants"] => true,
            ["definitions"] | ["model", "definitions"] => is_constant(definitions) != Some(false),
            ["model", _, ..] => {
                is_constant(definitions).or(is_constant(outputs)).unwrap_or_else(|| {
                    is_same(Table {
                        entries: &without(root.entries, std::slice::from_ref(stray)),
                        ..root
                    })
                })
            }
            // The rest are declared: a network, a plugin's parameter, or the δ of an output.
            _ => false,
        }
    });
    strays.iter().map(Stray::error).collect()
}

/// For a file with a plugin: an unused constant or definition that the plugin would have taken as a
/// parameter, such as `dt` or `substeps`.
pub(super) fn parameters(root: Table, file: &ProblemFile, declared: &[String]) -> Vec<Error> {
    let Some(model) = root.get("model").and_then(|model| model.table().ok()) else {
        return Vec::new();
    };
    let homes =
        [root.section("constants"), root.section("definitions"), model.section("definitions")];
    let mut strays: Vec<&Entry> = homes.iter().flatten().flat_map(|table| table.entries).collect();
    strays.retain(|entry| declared.contains(&entry.key) && model.get(&entry.key).is_none());
    let used = if strays.is_empty() { HashSet::new() } else { used_names(root, file) };
    let error = |Entry { key, place, .. }: &Entry| {
        let error =
            place.error(format!("nothing uses `{key}` here, and it is not the plugin's parameter"));
        error.with_help(
            "a parameter goes right under `[model]`; if this is something else, rename or remove it",
        )
    };
    strays.into_iter().filter(|entry| !used.contains(&*entry.key)).map(error).collect()
}

/// The names that the system, its sets or its δ depend on, through any constants and definitions.
fn used_names<'a>(root: Table<'a>, file: &'a ProblemFile) -> HashSet<&'a str> {
    let names = |item: &'a Item| item.texts().into_iter().flat_map(|(text, _)| names_in(text));
    let (mut named, mut open) = (HashMap::new(), Vec::new());
    for Entry { key, item, .. } in &file.entries {
        match (key.as_str(), item.table()) {
            ("constants" | "definitions", Ok(table)) => {
                let own = root.section(key).map_or(0, |own| own.entries.len());
                let (supplied, own) = table.entries.split_at(table.entries.len() - own);
                open.extend(supplied.iter().flat_map(|entry| names(&entry.item)));
                named.extend(own.iter().map(|entry| (entry.key.as_str(), &entry.item)));
            }
            ("norm" | "notion" | NOTE, _) => {}
            _ => open.extend(names(item)),
        }
    }
    // A plugin may use a name that it does not pass on.
    let parameters = root.get("model").into_iter().flat_map(Item::texts);
    open.extend(parameters.flat_map(|(text, _)| words_in(text)));
    // Evidence may use a formula of the state, and no setting or parameter is one.
    let Problem { graph, definitions, .. } = &file.problem;
    let own = definitions.iter().filter(|it| named.contains_key(&*it.name));
    open.extend(own.filter(|it| !graph.variables_in([it.value.0]).is_empty()).map(|it| &*it.name));
    let mut used = HashSet::new();
    while let Some(name) = open.pop() {
        if used.insert(name) {
            open.extend(named.get(name).into_iter().flat_map(|item| names(item)));
        }
    }
    used
}

impl Stray<'_> {
    fn error(&self) -> Error {
        let (Entry { key, place, .. }, table) = (self.entry, self.path.join("."));
        let (what, home) = match is_set(self.entry) {
            true => ("set", "under `[sets]`"),
            false => ("setting", "at the top of the file, before the first table"),
        };
        place
            .error(format!("`{key}` is an entry of `[{table}]` here, and not the {what}"))
            .with_help(format!("a {what} goes {home}; if this is something else, rename it"))
    }
}

fn strays(root: Table<'_>) -> Vec<Stray<'_>> {
    fn search<'a>(item: &'a Item, path: &[&'a str], found: &mut Vec<Stray<'a>>) {
        match &item.value {
            Value::List(items) => items.iter().for_each(|item| search(item, path, found)),
            Value::Table(entries) => {
                for entry in entries {
                    // `look_back` is an ordinary name, since a problem that needs it is refused without.
                    let mut settings = SETTINGS.iter().filter(|it| **it != LOOK_BACK);
                    let is_setting = settings.any(|it| it.eq_ignore_ascii_case(&entry.key));
                    if is_setting || (is_set(entry) && path != ["sets"]) {
                        found.push(Stray { path: path.to_vec(), entry });
                    }
                    search(&entry.item, &[path, &[&entry.key]].concat(), found);
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    root.entries.iter().for_each(|entry| search(&entry.item, &[&entry.key], &mut found));
    found
}

/// A key of the user's file is known by its place.
fn without(entries: &[Entry], strays: &[Stray]) -> Vec<Entry> {
    let gone: HashSet<_> = strays.iter().map(|stray| &stray.entry.place.span).collect();
    let is_kept = |entry: &Entry| !gone.contains(&entry.place.span);
    let mut kept: Vec<Entry> = entries.iter().filter(|entry| is_kept(entry)).cloned().collect();
    for entry in &mut kept {
        entry.item.visit(&mut |item| {
            if let Value::Table(inner) = &mut item.value {
                inner.retain(is_kept);
            }
        });
    }
    kept
}

/// `window = 5` is an ordinary constant: a set has a comparison.
fn is_set(entry: &Entry) -> bool {
    let compares = |text: &str| text.contains(['<', '>', '=', '≤', '≥', '≠']);
    SETS.contains(&&*entry.key) && entry.item.text("").is_ok_and(compares)
}
