//! States in which a plugin shows outputs one step late, because they depend on the input.

use crate::error::{Place, Result};
use crate::tree::{Entry, Item, Table, Value};

/// Starts these states at 0, or they would tell of a step that never happened. Refuses a problem
/// whose question the delay would change. `place` is that of the plugin's name.
pub(super) fn start_at_zero(
    root: Table,
    entries: &mut [Entry],
    delayed: &Item,
    place: &Place,
) -> Result<()> {
    let why = "this model's outputs depend on the input, so they are seen one step late";
    if let Some(notion) = root.get("notion")
        && !matches!(notion.text(""), Ok("initial-state" | "infinite-step"))
    {
        let error =
            notion.place.error(format!("{why}, and that would hide the present from the observer"));
        return Err(error.with_help(
            "make the input a state, whose next value is a new input, and observe that",
        ));
    }
    if let Some(own) = root.section("output")?.entries.first() {
        let error = own.place.error(format!("{why}, and this one would not be"));
        return Err(error.with_help("give it among the model's own outputs"));
    }
    let names = delayed
        .list("a list of names")?
        .iter()
        .map(|name| Ok(format!("{} == 0", name.text("a name")?)));
    let start = names.collect::<Result<Vec<_>>>()?.join(" and ");
    let sets =
        entries.iter_mut().find(|entry| entry.key == "sets").map(|sets| &mut sets.item.value);
    // A problem with no sets, or with a set that is no text, is refused later.
    let Some(Value::Table(sets)) = sets else { return Ok(()) };
    match sets.iter_mut().find(|set| set.key == "initial").map(|set| &mut set.item.value) {
        Some(Value::Text(initial)) if !closes_too_soon(initial) => {
            *initial = format!("({initial}) and {start}")
        }
        Some(_) => {}
        None => {
            let item = Item { value: Value::Text(start), place: place.clone() };
            sets.push(Entry { key: "initial".into(), place: place.clone(), item });
        }
    }
    Ok(())
}

/// Brackets around such a text would mend it, and mean something else.
fn closes_too_soon(text: &str) -> bool {
    let depth = |open: usize, c| {
        if c == ')' { open.checked_sub(1) } else { Some(open + usize::from(c == '(')) }
    };
    text.chars().try_fold(0, depth).is_none()
}
