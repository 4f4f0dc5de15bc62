//! A plugin that takes steps between samples cannot move the problem's own definitions along.

use std::collections::HashSet;

use crate::error::{Result, quoted};
use crate::formula::names_in;
use crate::tree::{Entry, Item, Table};

/// Refuses a definition of the problem that depends on the state and that the plugin's
/// definitions use, unless `held` says that it is meant to keep its value over the step. `listed` is
/// the user's own list, in which an unknown name is a slip.
pub(super) fn check(
    problem: Table,
    written: Table,
    held: &Item,
    listed: Option<&Item>,
) -> Result<()> {
    let held: Vec<&str> = held
        .list("a list of names")?
        .iter()
        .map(|name| name.text("a name"))
        .collect::<Result<_>>()?;
    let own = problem.section("definitions")?.entries;
    let supplied = written.section("definitions")?.entries;
    let states = written.section("dynamics")?.entries;
    // These keep their value over a step anyway.
    let steady = ["definitions", "constants", "input", "state"].map(|table| problem.section(table));
    let steady = steady.into_iter().collect::<Result<Vec<_>>>()?;
    let is_declared = |name: &str| steady.iter().any(|it| it.get(name).is_some());
    let unknown =
        held.iter().find(|name| !is_declared(name) && states.iter().all(|it| it.key != **name));
    if let Some((name, listed)) = unknown.zip(listed) {
        let error =
            listed.place.error(format!("{} is held, but is not in [definitions]", quoted(name)));
        return Err(error.suggesting(name, own.iter().map(|entry| entry.key.as_str())));
    }

    let mut moving: HashSet<&str> =
        states.iter().chain(supplied).map(|entry| entry.key.as_str()).collect();
    let mut open: Vec<_> = own
        .iter()
        .filter(|entry| !held.contains(&entry.key.as_str()))
        .map(|entry| (entry, names(entry)))
        .collect();
    let used: HashSet<&str> = supplied.iter().flat_map(names).collect();
    while let Some(place) =
        open.iter().position(|(_, names)| names.iter().any(|name| moving.contains(name)))
    {
        let (Entry { key, place, .. }, _) = open.remove(place);
        if used.contains(key.as_str()) {
            let error = place
                .error(format!("{} depends on the state, which moves within a step", quoted(key)));
            return Err(error.with_help(format!(
                "move it to [model.definitions] for it to follow the state; or, for it to keep its value from the last sample, write `held = [\"{key}\"]` in [model]"
            )));
        }
        moving.insert(key);
    }
    Ok(())
}

fn names(entry: &Entry) -> Vec<&str> {
    entry.item.formula().map(names_in).unwrap_or_default()
}
