//! What a plugin whose model is a whole question says of the observer and the starts.

use opacert_model::Notion;

use super::settings;
use crate::error::Result;
use crate::tree::{Entry, Table, Value};

/// Under initial-state opacity it takes the place of the plugin's `sets.initial`.
const STARTS: &str = "initial_state_starts";
pub(super) const SETTINGS: [&str; 3] = ["delta", "observed_inputs", STARTS];

/// Adds the settings that the plugin has `written` to the problem's entries, which have its tables.
/// The user's δ comes before the plugin's.
pub(super) fn add_settings(
    root: Table,
    written: Table,
    plugin: &str,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    if written.get(STARTS).is_some() {
        refuse_own_tables(root, plugin)?;
    }
    for entry in written.entries {
        let own = entries.iter().find(|own| own.key == entry.key);
        match (entry.key.as_str(), own) {
            ("observed_inputs", Some(own)) => {
                return Err(own
                    .place
                    .error(format!("the plugin `{plugin}` supplies `observed_inputs` too")));
            }
            ("delta" | "observed_inputs", None) => entries.push(entry.clone()),
            (STARTS, _) if settings::notion(root)? == Notion::InitialState => {
                written.section("sets")?.require("initial")?;
                let sets =
                    entries.iter_mut().find(|it| it.key == "sets").map(|it| &mut it.item.value);
                if let Some(Value::Table(sets)) = sets {
                    sets.retain(|set| set.key != "initial");
                    sets.push(Entry { key: "initial".into(), ..entry.clone() });
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// One step of such a model passes through states that no formula of the user's would see.
fn refuse_own_tables(root: Table, plugin: &str) -> Result<()> {
    for table in ["state", "input", "dynamics", "output", "sets"] {
        if let Some(own) = root.section(table)?.entries.first() {
            let message = format!(
                "the plugin `{plugin}` gives the whole system, so `[{table}]` cannot add to it"
            );
            return Err(own
                .place
                .error(message)
                .with_help("say it with the parameters under `[model]`"));
        }
    }
    Ok(())
}
