//! A well-formed problem at one δ.

use std::{path::PathBuf, sync::Arc};

use opacert_files::{ProblemFile, parse_problem, read_evidence};
use opacert_model::{Evidence, Problem, Rational};

use crate::{Error, Source};

/// Made by [`Engine::load`](crate::Engine::load). What is judged is always read back from
/// [`text`](Self::text), so a saved problem is the very one that a verdict speaks of.
#[derive(Clone, Debug)]
pub struct Question {
    origin: Arc<Origin>,
    delta: Rational,
    text: String,
    problem: Problem,
}

/// What a problem's questions share.
#[derive(Debug)]
pub(crate) struct Origin {
    pub file: ProblemFile,
    pub note: Option<String>,
    /// The problem file, and then its networks' files.
    pub paths: Vec<PathBuf>,
}

impl Question {
    pub(crate) fn new(origin: Arc<Origin>, delta: Rational) -> Result<Self, Error> {
        let text = origin.file.as_solved(&delta);
        let problem = parse_problem(&text)
            .map_err(|why| Source::new("the problem as solved", &text).refuse(&why))?;
        Ok(Self { origin, delta, text, problem })
    }

    /// The same problem at another δ. With a δ for each output, `delta` multiplies the file's.
    pub fn at(&self, delta: Rational) -> Result<Self, Error> {
        Self::new(self.origin.clone(), delta)
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// δ; with one for each output, the factor by which the file's were multiplied.
    pub fn delta(&self) -> &Rational {
        &self.delta
    }

    /// A problem file that needs no plugin and no other file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The dynamics plugin's caveat, such as that the model is a sampled one.
    pub fn note(&self) -> Option<&str> {
        self.origin.note.as_deref()
    }

    /// The files that it was read from, the problem file first.
    pub fn paths(&self) -> &[PathBuf] {
        &self.origin.paths
    }

    /// Reads a certificate or a witness for this problem, without judging it.
    pub fn read_evidence(&self, source: &Source) -> Result<Evidence, Error> {
        read_evidence(&source.text, &self.problem).map_err(|why| source.refuse(&why))
    }
}
