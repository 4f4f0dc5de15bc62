//! A well-formed problem at one δ.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use opacert_abi::Approximation;
use opacert_files::{ProblemFile, Written, parse_problem, read_evidence, reread_problem};
use opacert_model::{Evidence, Problem, Rational};

use crate::{Approximated, Delta, Error, Lifespan, Source, definedness::Definedness};

/// It lies above π, and `pi` below, so that evidence is judged on both sides.
const FINER_PI: &str = "3.14159265358979323846264338327950289";

/// Made by [`Engine::load`](crate::Engine::load). What is judged is always read back from
/// [`text`](Self::text), so a saved problem is the very one that a verdict speaks of. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Question {
    pub(crate) origin: Arc<Origin>,
    delta: Rational,
    text: Arc<str>,
    problem: Arc<Problem>,
}

/// What a problem's questions share.
#[derive(Debug)]
pub(crate) struct Origin {
    pub file: ProblemFile,
    /// The problem file, and then its networks' files.
    pub paths: Vec<PathBuf>,
    pub definedness: Definedness,
    /// Set if a plugin's model is an approximation.
    pub levels: Option<Levels>,
    /// The model at the reference level, and at that for an exact observer, once they are needed.
    pub references: [OnceLock<Arc<Origin>>; 2],
    /// How long secret runs last, once that has been surveyed.
    lifespan: OnceLock<Option<Lifespan>>,
}

/// How to read an approximate model again at another level of accuracy.
#[derive(Clone, Debug)]
pub(crate) struct Levels {
    pub source: Source,
    pub delta: Option<Delta>,
    /// An [`Approximation::Integration`] counts as a truncation, which `begins_with_euler`.
    pub kind: Approximation,
    pub begins_with_euler: bool,
    /// The level that refining goes on from.
    pub accurate: usize,
    /// The least that the reference may have.
    pub reference: usize,
}

impl Question {
    pub(crate) fn new(origin: Arc<Origin>, delta: Rational) -> Result<Self, Error> {
        let text = origin.file.as_solved(&delta);
        let problem = parse_problem(&text).map_err(|why| as_solved(&text).refuse(&why))?;
        Ok(Self { origin, delta, text: text.into(), problem: problem.into() })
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

    /// [`Self::text`] for a plugin that knows only these additions to the first format.
    /// The error says why it cannot be sent the problem.
    pub(crate) fn text_for(&self, features: &[String]) -> Result<String, String> {
        let file = &self.origin.file;
        file.beyond_reader(features)
            .map_or_else(|| Ok(file.as_solved_for(&self.delta, features)), Err)
    }

    /// What the model stands for, such as that it is a sampled one.
    pub fn note(&self) -> Option<&str> {
        self.origin.file.note.as_deref()
    }

    /// The opening comment and the model, as the file has them.
    pub fn written(&self) -> Arc<Written> {
        self.origin.file.written.clone()
    }

    /// Whether the file had a plugin's model written out, so that no finer one can be asked for.
    pub fn is_written_out(&self) -> bool {
        self.note().is_some() && self.origin.file.plugin.is_none()
    }

    /// The files that it was read from, the problem file first.
    pub fn paths(&self) -> &[PathBuf] {
        &self.origin.paths
    }

    /// Reads a certificate or a witness for this problem, without judging it.
    pub fn read_evidence(&self, source: &Source) -> Result<Evidence, Error> {
        read_evidence(&source.text, &self.problem).map_err(|why| source.refuse(&why))
    }

    /// Works out how long secret runs last, so that even a brief record can tell, at any δ.
    pub fn survey_lifespan(&self) {
        self.origin.lifespan.get_or_init(|| Lifespan::of(self.problem()));
    }

    /// `None` if that has not been surveyed, or if some secret run may go on.
    pub(crate) fn lifespan(&self) -> Option<&Lifespan> {
        self.origin.lifespan.get()?.as_ref()
    }

    /// All that the model has in the place of something else.
    pub(crate) fn approximated(&self) -> Vec<Approximated> {
        let Origin { file, levels, .. } = &*self.origin;
        let pi = file.with_pi(FINER_PI, &self.delta).map(|_| Approximated::Pi);
        let plugin = levels.as_ref().and(file.plugin.clone()).map(Approximated::Plugin);
        pi.into_iter().chain(plugin).collect()
    }

    /// Whether evidence of this form gets no verdict here, however valid it is for the model.
    pub(crate) fn cannot_survive(&self, evidence: &Evidence) -> bool {
        match evidence {
            Evidence::Hindsight(_) => self.is_integrated(),
            Evidence::Observer(_) => self.origin.levels.is_some(),
            _ => false,
        }
    }

    /// Whether the model has an error beyond that of rounding.
    pub(crate) fn is_integrated(&self) -> bool {
        self.origin.levels.as_ref().is_some_and(|levels| levels.kind != Approximation::Rounding)
    }

    pub(crate) fn with_finer_pi(&self) -> Result<Self, Error> {
        let text = self.origin.file.with_pi(FINER_PI, &self.delta).unwrap_or(self.text().into());
        let file = reread_problem(&text).map_err(|why| as_solved(&text).refuse(&why))?;
        let delta = file.problem.delta.clone();
        let definedness = self.origin.definedness.of_the_same_form();
        Self::new(Origin::new(file, Vec::new(), definedness, None), delta)
    }
}

impl Origin {
    pub fn new(
        file: ProblemFile,
        paths: Vec<PathBuf>,
        definedness: Definedness,
        levels: Option<Levels>,
    ) -> Arc<Self> {
        let (references, lifespan) = ([OnceLock::new(), OnceLock::new()], OnceLock::new());
        Arc::new(Self { file, paths, definedness, levels, references, lifespan })
    }
}

fn as_solved(text: &str) -> Source {
    Source::new("the problem as solved", text)
}
