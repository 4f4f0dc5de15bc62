//! What the user wrote, for a reader who wants to know their own model again.

use crate::tree::toml::write;
use crate::tree::{Entry, Table, Value};

/// How a saved problem begins if a plugin had a part in it.
pub(super) const ORIGIN: &str = "# Written in part by the plugin";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// The paragraphs of the comment that opens the file.
    pub question: Vec<String>,
    /// Each value of `[model]`, under a key such as `A` or `derivatives.x`.
    pub model: Vec<(String, String)>,
    /// Those that a `[model]` can use, and none without one.
    pub constants: Vec<(String, String)>,
    pub definitions: Vec<(String, String)>,
}

impl Written {
    pub(super) fn of(source: &str, root: Table) -> Self {
        let values = |key: &str| {
            let table = root.get("model").and(root.section(key).ok());
            table.map_or_else(Vec::new, |table| values(table.entries, ""))
        };
        Self {
            question: opening_comment(source),
            model: values("model"),
            constants: values("constants"),
            definitions: values("definitions"),
        }
    }

    /// Shows a file's text below its name.
    pub(super) fn add_file(&mut self, key: &str, text: &str) {
        if let Some((_, name)) = self.model.iter_mut().find(|it| it.0 == key) {
            *name += &format!("\n{}", text.trim_end());
        }
    }
}

fn values(entries: &[Entry], prefix: &str) -> Vec<(String, String)> {
    let each = |Entry { key, item, .. }: &Entry| match &item.value {
        Value::Table(inner) => values(inner, &format!("{prefix}{key}.")),
        Value::Text(text) => vec![(format!("{prefix}{key}"), text.trim_end().into())],
        other => vec![(format!("{prefix}{key}"), write(other, 0))],
    };
    entries.iter().flat_map(each).collect()
}

/// It ends at the first line that is no comment. One with no word, such as a rule, parts paragraphs.
fn opening_comment(source: &str) -> Vec<String> {
    let lines = source.trim_start().lines().map_while(|line| line.trim().strip_prefix('#'));
    let lines: Vec<&str> = lines.map(|line| line.trim_start_matches('#').trim()).collect();
    let paragraphs = lines.split(|line| !line.contains(char::is_alphanumeric));
    let is_own = |lines: &&[&str]| !lines.is_empty() && !source.starts_with(ORIGIN);
    paragraphs.filter(is_own).map(|lines| lines.join(" ")).collect()
}
