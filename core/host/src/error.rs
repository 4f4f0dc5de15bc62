//! What can go wrong with a plugin. Each message is one line and names the plugin.

use std::path::PathBuf;

use opacert_budget::Stop;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("cannot read the plugin folder {}: {reason}", folder.display())]
    Folder { folder: PathBuf, reason: String },
    /// `what` is "plugin", or narrower, as in "solver plugin".
    #[error("there is no {what} `{name}`; {hint}")]
    NotFound { what: String, name: String, hint: String },
    /// The library is installed but does not load, as when SCIP itself is missing.
    #[error("plugin `{plugin}` is not available: {reason}")]
    Unavailable { plugin: String, reason: String },
    #[error("two plugins are named `{plugin}`: {first} and {second}; remove one")]
    Clash { plugin: String, first: String, second: String },
    #[error("plugin `{plugin}`: {reason}")]
    BadParameter { plugin: String, parameter: String, reason: String },
    /// The plugin itself returned an error, which does not begin with a parameter's name.
    #[error("plugin `{plugin}`: {reason}")]
    Refused { plugin: String, reason: String },
    #[error("plugin `{plugin}` {fault}")]
    Faulty { plugin: String, fault: Fault },
    #[error("time ran out while waiting for plugin `{plugin}`")]
    Deadline { plugin: String },
    #[error("cancelled")]
    Cancelled,
    /// The caller's mistake, such as NaN in a program to solve.
    #[error("a bad request for plugin `{plugin}`: {reason}")]
    BadRequest { plugin: String, reason: String },
}

impl Error {
    /// Whether it only says that the caller's stop was due.
    pub fn is_stop(&self) -> bool {
        matches!(self, Self::Deadline { .. } | Self::Cancelled)
    }

    /// Whether the user can mend it by changing a file, a flag or the installation.
    pub fn is_bad_input(&self) -> bool {
        !(self.is_stop() || matches!(self, Self::Faulty { .. } | Self::BadRequest { .. }))
    }
}

/// How a plugin misbehaved. The next call gets a fresh worker.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("panicked: {0}")]
    Panicked(String),
    #[error("crashed ({0})")]
    Crashed(String),
    #[error("gave a malformed answer: {0}")]
    Malformed(String),
    #[error("overran its time limit and was stopped")]
    Overran,
    #[error("could not be started: {0}")]
    NotStarted(String),
}

impl Fault {
    /// A wait that the caller's own `stop` has ended is no fault of the plugin.
    pub(crate) fn blame(self, plugin: &str, stop: Stop) -> Error {
        match self {
            Self::Overran if stop.is_cancelled() => Error::Cancelled,
            Self::Overran if stop.is_due() => Error::Deadline { plugin: plugin.into() },
            fault => Error::Faulty { plugin: plugin.into(), fault },
        }
    }
}

/// A plugin's words, fit for one line of a terminal.
pub(crate) fn one_line(text: &str) -> String {
    const MOST_CHARACTERS: usize = 400;
    let words: Vec<_> = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    words.join(" ").chars().take(MOST_CHARACTERS).collect()
}

/// The nearest of the known names, or else all of them.
pub(crate) fn suggest(unknown: &str, known: &[&str]) -> String {
    let distance =
        |name: &str| strsim::damerau_levenshtein(&unknown.to_lowercase(), &name.to_lowercase());
    match known.iter().min_by_key(|name| distance(name)) {
        None => "there are none".into(),
        Some(name) if distance(name) <= name.len() / 3 + usize::from(name.len() > 1) => {
            format!("did you mean `{name}`?")
        }
        Some(_) => format!("the choices are `{}`", known.join("`, `")),
    }
}
