//! Plugins that write part of a problem.

use serde::{Deserialize, Serialize};

use crate::{Parameters, Plugin, Result};

pub trait Dynamics: Plugin {
    /// The system for these parameters. The same parameters must give the same text.
    fn expand(&self, parameters: &Parameters) -> Result<Expansion>;

    /// A whole problem file that uses the plugin. `opacert plugins NAME` shows it, and
    /// `opacert plugins test NAME` tries it.
    fn example(&self) -> Option<String> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expansion {
    /// Any of `[state]`, `[input]`, `[definitions]`, `[dynamics]` and `[output]`, as in a problem file.
    pub toml: String,
    /// A caveat that every verdict repeats, such as that it is about a sampled model.
    pub note: Option<String>,
}

impl Expansion {
    pub fn new(toml: impl Into<String>) -> Self {
        Self { toml: toml.into(), note: None }
    }

    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}
