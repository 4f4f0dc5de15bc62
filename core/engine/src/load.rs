//! From a problem file to a question.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use opacert_files::{Expansion, ModelError, ProblemFile, Resolver, read_problem};
use opacert_host::parameters;
use opacert_model::{Named, Network, Rational};

use crate::{Delta, Engine, Error, Event, Question, Source, Stop, question::Origin};

impl Engine {
    /// Reads a problem, with its `[model]` and `[networks]`, and refuses it unless it is well
    /// formed. `delta` takes the place of the file's.
    pub fn load(
        &self,
        source: &Source,
        delta: Option<&Delta>,
        stop: Stop,
    ) -> Result<Question, Error> {
        self.report(Event::Stage("reading the problem"));
        if source.text.trim_start().starts_with('{') {
            let name = source.name();
            return Err(Error::Input(format!("{name} is JSON; the problem, in TOML, comes first")));
        }
        let default_delta = delta.map(|delta| match delta {
            Delta::One(value) | Delta::IfAbsent(value) => value.clone(),
            Delta::PerOutput(_) => Rational::ONE,
        });
        let paths = vec![source.path.clone()];
        let mut outside = Outside { engine: self, stop, default_delta, paths, fault: None };
        let read = read_problem(&source.text, &mut outside);
        self.flush_warnings();
        let mut file =
            read.map_err(|why| outside.fault.take().unwrap_or_else(|| source.refuse(&why)))?;
        for warning in &file.warnings {
            self.warn(&warning.render_warning(&source.name(), &source.text));
        }
        self.require_well_formed(&file, source, stop)?;

        let note = file.note.clone();
        if let Some(Delta::PerOutput(precisions)) = delta {
            let edited = with_precisions(&file, precisions);
            file = read_problem(&edited, &mut outside)
                .map_err(|why| Error::Input(format!("the given δ does not fit: {why}")))?;
        }
        let delta = match delta {
            Some(Delta::One(value)) => value.clone(),
            _ => file.problem.delta.clone(),
        };
        Question::new(Arc::new(Origin { file, note, paths: outside.paths }), delta)
    }
}

/// The problem's text with a δ for each output, in place of its own δ and norm.
fn with_precisions(file: &ProblemFile, precisions: &[Named<Rational>]) -> String {
    let entry = |Named { name, value }: &Named<Rational>| format!("{name:?} = \"{value}\"");
    let entries: Vec<String> = precisions.iter().map(entry).collect();
    let solved = file.as_solved(&Rational::ONE);
    let (settings, tables) = solved.split_once("\n[").expect("a problem has tables");
    let is_replaced = |line: &&str| line.starts_with("delta") || line.starts_with("norm");
    let kept: Vec<&str> = settings.lines().filter(|line| !is_replaced(line)).collect();
    format!("{}\ndelta = {{ {} }}\n[{tables}", kept.join("\n"), entries.join(", "))
}

/// Fetches what lies outside the problem file.
struct Outside<'a> {
    engine: &'a Engine,
    stop: Stop<'a>,
    default_delta: Option<Rational>,
    paths: Vec<PathBuf>,
    /// Set if a plugin failed through no fault of the file's.
    fault: Option<Error>,
}

impl Resolver for Outside<'_> {
    fn expand(&mut self, plugin: &str, given: &str) -> Result<Expansion, ModelError> {
        let limit = self.stop.limit();
        let expanded = parameters::from_toml(plugin, given)
            .and_then(|given| self.engine.host.dynamics(plugin, limit)?.expand(&given, limit));
        expanded.map(|done| Expansion { toml: done.toml, note: done.note }).map_err(|why| {
            self.fault = (!why.is_bad_input()).then(|| why.clone().into());
            let parameter = match &why {
                opacert_host::Error::BadParameter { parameter, .. } => Some(parameter.clone()),
                _ => None,
            };
            ModelError { reason: why.to_string(), parameter }
        })
    }

    fn network(&mut self, file_name: &str) -> Result<Network, String> {
        let folder = self.paths[0].parent().unwrap_or(Path::new("")).to_owned();
        self.paths.push(folder.join(file_name));
        opacert_exchange::read_network(&folder, file_name).map_err(|why| why.to_string())
    }

    fn default_delta(&self) -> Option<Rational> {
        self.default_delta.clone()
    }
}
