//! Writes a problem so that it can be read with no plugin and no other file.

use opacert_model::{Norm, Notion, Rational};

use super::file::{LOOK_BACK, NOTE, ProblemFile, SETTINGS, TABLES};
use super::written::ORIGIN;
use crate::features::{
    INDEXED_NAMES, K_STEP, LAYER_KINDS, MODEL_NOTE, MORE_FUNCTIONS, UNBOUNDED_STATES,
};
use crate::formula::with_name_replaced;
use crate::network;
use crate::tree::toml::lines;
use crate::tree::{Entry, Value};

impl ProblemFile {
    /// A file that states `self.problem.with_delta(delta)`, in the user's own formulas, and says
    /// what the model stands for.
    ///
    /// With a δ for each output, `delta` scales them all, and the file holds the products.
    pub fn as_solved(&self, delta: &Rational) -> String {
        let origin = self.plugin.iter().map(|plugin| format!("{ORIGIN} `{plugin}`.\n"));
        let note = self.note.iter().map(|note| Entry::new(NOTE, Value::Text(note.clone())));
        origin.collect::<String>() + &lines(&note.collect::<Vec<_>>()) + &self.without_note(delta)
    }

    /// [`Self::as_solved`] for a reader that knows only these [features](crate::FEATURES).
    pub fn as_solved_for(&self, delta: &Rational, features: &[String]) -> String {
        let knows = |feature: &str| features.iter().any(|known| known == feature);
        if matches!(self.problem.notion, Notion::KStep(_)) && !knows(K_STEP) {
            // Any certificate for infinite-step opacity serves for every K.
            let mut entries = self.entries.clone();
            entries.retain(|entry| entry.key != LOOK_BACK && entry.key != "notion");
            entries.push(Entry::new("notion", Value::Text("infinite-step".into())));
            return self.written(&entries, delta);
        }
        if knows(MODEL_NOTE) { self.as_solved(delta) } else { self.without_note(delta) }
    }

    /// Why a reader that knows only these features cannot be sent the problem, if it cannot.
    pub fn beyond_reader(&self, features: &[String]) -> Option<String> {
        let unbounded = self.problem.states.iter().find(|state| !state.range.is_finite());
        let named =
            self.entries.iter().filter(|it| it.key != "output" && TABLES.contains(&&*it.key));
        let mut names = named.filter_map(|table| table.item.table().ok()).flat_map(|it| it.entries);
        let indexed = names.find(|entry| entry.key.contains('['));
        let needs = [
            indexed.map(|entry| (format!("`{}` has an index", entry.key), INDEXED_NAMES)),
            unbounded.map(|state| (format!("`{}` lacks a bound", state.name), UNBOUNDED_STATES)),
            network::with_added_keys(&self.entries)
                .map(|name| (format!("`{name}` is not a plain ReLU network"), LAYER_KINDS)),
            self.later_function
                .as_ref()
                .map(|name| (format!("the problem calls `{name}`"), MORE_FUNCTIONS)),
        ];
        let is_unknown =
            |(_, feature): &(String, &str)| features.iter().all(|known| known != feature);
        let (why, feature) = needs.into_iter().flatten().find(is_unknown)?;
        Some(format!("{why}, and it does not list the feature `{feature}`"))
    }

    /// [`Self::as_solved`] without what the model stands for.
    pub fn without_note(&self, delta: &Rational) -> String {
        self.written(&self.entries, delta)
    }

    /// The problem as solved, with no note and with another decimal for `pi`. `None` if no formula has it.
    pub fn with_pi(&self, decimal: &str, delta: &Rational) -> Option<String> {
        fn replace(value: &mut Value, decimal: &str) {
            match value {
                Value::Text(text) => *text = with_name_replaced(text, "pi", decimal),
                Value::List(items) => {
                    items.iter_mut().for_each(|it| replace(&mut it.value, decimal))
                }
                Value::Table(entries) => {
                    entries.iter_mut().for_each(|it| replace(&mut it.item.value, decimal));
                }
                Value::Number(_) | Value::Boolean(_) | Value::Null => {}
            }
        }
        let mut texts = self.entries.iter().flat_map(|entry| entry.item.texts());
        texts.any(|(text, _)| text.contains("pi")).then_some(())?;
        let mut entries = self.entries.clone();
        let tables = entries.iter_mut().filter(|entry| TABLES.contains(&entry.key.as_str()));
        tables.for_each(|table| replace(&mut table.item.value, decimal));
        Some(self.written(&entries, delta)).filter(|text| *text != self.without_note(delta))
    }

    fn written(&self, entries: &[Entry], delta: &Rational) -> String {
        let delta =
            match &self.problem.norm {
                Norm::PerOutput(scales) => {
                    let outputs = self.problem.outputs.iter().zip(scales);
                    Value::table_of(outputs.map(|(output, scale)| {
                        (output.name.as_str(), Value::from(&(delta * scale)))
                    }))
                }
                Norm::Euclidean | Norm::Max => delta.into(),
            };
        let entry = |key: &&str| entries.iter().find(|entry| entry.key == *key);
        let mut text = lines([&Entry::new("delta", delta)]);
        text += &lines(SETTINGS.iter().filter(|key| **key != "delta").filter_map(entry));
        for Entry { key, item, .. } in TABLES.iter().filter_map(entry) {
            if let Value::Table(entries) = &item.value {
                text += &format!("\n[{key}]\n{}", lines(entries));
            }
        }
        text
    }
}

/// Release 0.1.0 saved the note as the comment after the plugin's name.
pub(super) fn note_in_comment(text: &str) -> Option<String> {
    let mut lines = text.lines();
    lines.next().filter(|line| line.starts_with(ORIGIN))?;
    Some(lines.next()?.strip_prefix("# ")?.replace(char::is_control, " "))
}
