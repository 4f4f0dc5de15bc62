//! Lines for the user about plugins, each given once.

use std::sync::{Arc, Mutex};

use crate::source::lock;

/// Clones share their lines.
#[derive(Clone, Default)]
pub(crate) struct Warnings(Arc<Mutex<Lines>>);

#[derive(Default)]
struct Lines {
    all: Vec<String>,
    taken: usize,
}

impl Warnings {
    pub fn add(&self, line: String) {
        let mut lines = lock(&self.0);
        if !lines.all.contains(&line) {
            lines.all.push(line);
        }
    }

    /// Those that have not been taken yet.
    pub fn take(&self) -> Vec<String> {
        let mut lines = lock(&self.0);
        let fresh = lines.all[lines.taken..].to_vec();
        lines.taken += fresh.len();
        fresh
    }

    pub fn note_printing(&self, plugin: &str) {
        self.add(printed(plugin));
    }

    pub fn has_printed(&self, plugin: &str) -> bool {
        lock(&self.0).all.contains(&printed(plugin))
    }
}

fn printed(plugin: &str) -> String {
    format!("plugin `{plugin}` printed to standard output; the text was discarded")
}
