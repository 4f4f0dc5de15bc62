//! Lines for the user, each given once.

use std::sync::{Arc, Mutex};

use crate::source::lock;

pub(crate) type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// Clones share their lines.
#[derive(Clone, Default)]
pub(crate) struct Warnings {
    pub given: Arc<Mutex<Vec<String>>>,
    pub listener: Option<Listener>,
}

impl Warnings {
    pub fn add(&self, line: &str) {
        let mut given = lock(&self.given);
        if !given.iter().any(|earlier| earlier == line) {
            given.push(line.into());
            self.listener.iter().for_each(|listener| listener(line));
        }
    }
}

pub(crate) fn printed(plugin: &str) -> String {
    format!("plugin `{plugin}` printed to standard output; the text was discarded")
}
