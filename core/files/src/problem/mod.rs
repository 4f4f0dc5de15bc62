//! Problem files.

mod build;
mod commas;
mod held;
mod misplaced;
mod resolve;
mod settings;
mod solved;
mod spread;
mod unused;
mod variables;

use std::collections::HashMap;

use opacert_model::{Network, Part, Problem, Requirement};

pub use resolve::{Expansion, ModelError, Resolver};

use crate::error::{Error, Place, Result};
use crate::tree::toml::lines;
use crate::tree::{self, Entry, Table};

/// The keys that come before any table, and the tables, in the order in which they are written.
const SETTINGS: [&str; 5] = ["delta", "norm", "observed_inputs", "notion", "horizon"];
const TABLES: [&str; 8] =
    ["constants", "state", "input", "definitions", "dynamics", "output", "sets", "networks"];
/// The key under which a saved problem says what its model stands for.
const NOTE: &str = "model_note";
const SETS: [&str; 6] = ["secret", "non_secret", "initial", "state", "input", "window"];

/// A problem that is well written. Whether it has a meaning is for [`Problem::requirements`].
#[derive(Clone, Debug)]
pub struct ProblemFile {
    pub problem: Problem,
    pub warnings: Vec<Error>,
    /// What may well ask another question than was meant, in the order of the file. No new verdict
    /// should be given on such a file, but a stored proof of the problem as read still holds.
    pub slips: Vec<Error>,
    /// The dynamics plugin that wrote part of it.
    pub plugin: Option<String>,
    /// The caveat of that plugin, or of the one whose model the file has written out, which every verdict repeats.
    pub note: Option<String>,
    places: HashMap<Part, Place>,
    /// The file's entries, with all that lay outside it brought in.
    entries: Vec<Entry>,
}

impl ProblemFile {
    /// Where a formula was written. A set that was left out has no line.
    pub fn place(&self, part: Part) -> Place {
        self.places.get(&part).cloned().unwrap_or_default()
    }

    /// The line to blame if a requirement is not met.
    pub fn place_of(&self, requirement: Requirement) -> Place {
        let suspects: &[Part] = match requirement {
            Requirement::Defined(part) => return self.place(part),
            Requirement::SomeInput => &[Part::InputSet, Part::StateSet],
            Requirement::SomeSecretStart | Requirement::SomeSecretState => &[Part::Secret],
            Requirement::Disjoint
            | Requirement::SomeDecoyStart
            | Requirement::SomeNonSecretState => &[Part::NonSecret, Part::Secret],
        };
        suspects.iter().find_map(|part| self.places.get(part)).cloned().unwrap_or_default()
    }
}

/// Reads a problem file. The resolver supplies what its `[model]` and `[networks]` name.
pub fn read_problem(text: &str, resolver: &mut dyn Resolver) -> Result<ProblemFile> {
    let root = tree::toml::parse(text)?;
    let root = root.table()?;
    let mut read = |root: Table| {
        root.only(&[&SETTINGS[..], &TABLES, &["model", NOTE]].concat())?;
        build::build(text, resolve::resolve(root, resolver)?)
    };
    let mut file = read(root)
        .map_err(|error| misplaced::cause(root, |moved| read(moved).is_ok()).unwrap_or(error))?;
    let is_same =
        |other: Table| read(other).is_ok_and(|other| lines(&other.entries) == lines(&file.entries));
    let mut slips = [commas::slips(text, root), misplaced::slips(root, &file, is_same)].concat();
    slips.sort_by_key(|slip| slip.span.as_ref().map(|span| span.start));
    file.slips = slips;
    file.note = file.note.or_else(|| solved::note_in_comment(text));
    Ok(file)
}

/// Reads a problem that needs no plugin and no other file, as [`ProblemFile::as_solved`] writes.
pub fn parse_problem(text: &str) -> Result<Problem> {
    reread_problem(text).map(|file| file.problem)
}

/// [`parse_problem`], with all else that is known of the file.
pub fn reread_problem(text: &str) -> Result<ProblemFile> {
    read_problem(text, &mut SelfContained { has_true_pi: false })
}

/// [`parse_problem`] with π itself for `pi`, also in evidence that is read against it.
pub fn parse_problem_with_true_pi(text: &str) -> Result<Problem> {
    read_problem(text, &mut SelfContained { has_true_pi: true }).map(|file| file.problem)
}

struct SelfContained {
    has_true_pi: bool,
}

impl Resolver for SelfContained {
    fn expand(&mut self, _: &str, _: &str) -> std::result::Result<Expansion, ModelError> {
        Err(ModelError { reason: "no plugin can be run here".into(), parameter: None })
    }

    fn network(&mut self, _: &str) -> std::result::Result<Network, String> {
        Err("no other file can be read here".into())
    }

    fn has_true_pi(&self) -> bool {
        self.has_true_pi
    }
}
