//! Writes a problem so that it can be read with no plugin and no other file.

use opacert_model::{Norm, Rational};

use super::{ProblemFile, SETTINGS, TABLES};
use crate::tree::toml::lines;
use crate::tree::{Entry, Value};

impl ProblemFile {
    /// A file that states `self.problem.with_delta(delta)`, in the user's own formulas.
    ///
    /// With a δ for each output, `delta` scales them all, and the file holds the products.
    pub fn as_solved(&self, delta: &Rational) -> String {
        let mut text = String::new();
        if let Some(plugin) = &self.plugin {
            let origin = format!("Written in part by the plugin `{plugin}`.");
            for comment in [&origin].into_iter().chain(&self.note) {
                text += &format!("# {}\n", comment.replace(char::is_control, " "));
            }
        }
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
        let entry = |key: &&str| self.entries.iter().find(|entry| entry.key == *key);
        text += &lines([&Entry::new("delta", delta)]);
        text += &lines(SETTINGS.iter().filter(|key| **key != "delta").filter_map(entry));
        for Entry { key, item, .. } in TABLES.iter().filter_map(entry) {
            if let Value::Table(entries) = &item.value {
                text += &format!("\n[{key}]\n{}", lines(entries));
            }
        }
        text
    }
}
