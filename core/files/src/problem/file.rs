//! A problem file that has been read, and the keys that it may have.

use std::collections::HashMap;
use std::sync::Arc;

use opacert_model::{Named, Part, Problem, Rational, Requirement};

use super::written::Written;
use crate::error::{Error, Place};
use crate::tree::Entry;

/// The keys that come before any table, and the tables, in the order in which they are written.
pub const SETTINGS: [&str; 6] =
    ["delta", "norm", "observed_inputs", "notion", LOOK_BACK, "horizon"];

/// The K of K-step opacity.
pub const LOOK_BACK: &str = "look_back";

pub const TABLES: [&str; 8] =
    ["constants", "state", "input", "definitions", "dynamics", "output", "sets", "networks"];

/// The key under which a saved problem says what its model stands for.
pub const NOTE: &str = "model_note";

pub const SETS: [&str; 6] = ["secret", "non_secret", "initial", "state", "input", "window"];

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
    /// The parameters of its `[model]` that are plain numbers.
    pub model_numbers: Vec<Named<Rational>>,
    /// If not, its δ is the resolver's.
    pub states_delta: bool,
    pub written: Arc<Written>,
    /// A function that it calls and that the first release lacks.
    pub(super) later_function: Option<String>,
    pub(super) places: HashMap<Part, Place>,
    /// The file's entries, with all that lay outside it brought in.
    pub(super) entries: Vec<Entry>,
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
