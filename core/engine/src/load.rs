//! From a problem file to a question.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use opacert_abi::{Approximation, Type};
use opacert_files::{
    Expansion, ModelError, ProblemFile, Quantity, Resolver, Shape, as_key, read_problem,
    reread_problem,
};
use opacert_host::parameters;
use opacert_model::{Named, Network, Rational};

use crate::{
    Delta, Engine, Error, Event, Question, Source, Stop,
    definedness::Definedness,
    question::{Levels, Origin},
    well_formed::Scrutiny,
};

/// A dynamics plugin may take this much longer for each byte of its parameters: 100 s a megabyte.
const TIME_PER_BYTE: Duration = Duration::from_micros(100);

/// A problem file as it was read at one level of its model's accuracy.
pub(crate) struct Reading {
    pub file: ProblemFile,
    pub definedness: Definedness,
    paths: Vec<PathBuf>,
    approximation: Option<Approximation>,
}

/// What becomes of text that is valid but looks like a slip, such as a decimal comma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slips {
    Refuse,
    /// For a problem that a stored proof is about, since the proof fixes how it is read.
    Warn,
}

impl Engine {
    /// Reads a problem, with its `[model]` and `[networks]`, and refuses it unless it is well
    /// formed. `delta` takes the place of the file's.
    pub fn load(
        &self,
        source: &Source,
        delta: Option<&Delta>,
        stop: Stop,
    ) -> Result<Question, Error> {
        self.load_with(Slips::Refuse, source, delta, stop)
    }

    pub fn load_with(
        &self,
        slips: Slips,
        source: &Source,
        delta: Option<&Delta>,
        stop: Stop,
    ) -> Result<Question, Error> {
        let mut reading = self.read(source, delta, 0, stop)?;
        if let Some(slip) = reading.file.slips.first().filter(|_| slips == Slips::Refuse) {
            return Err(source.refuse(slip));
        }
        for warning in reading.file.warnings.iter().chain(&reading.file.slips) {
            self.warn(&warning.render_warning(&source.name(), &source.text));
        }
        let scrutiny = Scrutiny { file: &reading.file, source, stop };
        scrutiny.require_sound_sets()?;
        let mut levels = reading.approximation.map(|kind| Levels {
            source: source.clone(),
            delta: delta.cloned(),
            kind: if kind == Approximation::Rounding { kind } else { Approximation::Truncation },
            begins_with_euler: kind == Approximation::Integration,
            accurate: 0,
            reference: 0,
        });
        if let Some(levels) = levels.as_mut().filter(|it| it.kind == Approximation::Truncation) {
            reading = self.accurate_model(reading, levels, stop)?;
        } else if slips == Slips::Refuse {
            // A stored proof has its own derivations for this.
            reading.definedness = self.definedness(scrutiny, f64::INFINITY)?;
        }
        let origin = reading.into_origin(delta, levels)?;
        let delta = match delta {
            Some(Delta::One(value)) => value.clone(),
            _ => origin.file.problem.delta.clone(),
        };
        Question::new(origin, delta)
    }

    pub(crate) fn read(
        &self,
        source: &Source,
        delta: Option<&Delta>,
        level: usize,
        stop: Stop,
    ) -> Result<Reading, Error> {
        self.report(Event::Stage("reading the problem"));
        if source.text.trim_start().starts_with('{') {
            let name = source.name();
            return Err(Error::Input(format!("{name} is JSON; the problem, in TOML, comes first")));
        }
        let default_delta = delta.map(|delta| match delta {
            Delta::One(value) | Delta::IfAbsent(value) => value.clone(),
            Delta::PerOutput(_) => Rational::ONE,
        });
        let mut outside = Outside {
            engine: self,
            stop,
            level,
            default_delta,
            values: &source.values,
            paths: vec![source.path.clone()],
            approximation: None,
            declared: Vec::new(),
            fault: None,
        };
        let read = read_problem(&source.text, &mut outside);
        let Outside { paths, approximation, fault, .. } = outside;
        let file = read.map_err(|why| fault.unwrap_or_else(|| source.refuse(&why)))?;
        Ok(Reading { file, definedness: Definedness::default(), paths, approximation })
    }
}

impl Reading {
    pub fn into_origin(
        self,
        delta: Option<&Delta>,
        levels: Option<Levels>,
    ) -> Result<Arc<Origin>, Error> {
        let mut file = self.file;
        if let Some(Delta::PerOutput(precisions)) = delta {
            let mut edited = reread_problem(&with_precisions(&file, precisions))
                .map_err(|why| Error::Input(format!("the given δ does not fit: {why}")))?;
            (edited.plugin, edited.note, edited.written) = (file.plugin, file.note, file.written);
            edited.model_numbers = file.model_numbers;
            file = edited;
        }
        Ok(Origin::new(file, self.paths, self.definedness, levels))
    }
}

/// The problem's text with a δ for each output, in place of its own δ and norm.
fn with_precisions(file: &ProblemFile, precisions: &[Named<Rational>]) -> String {
    let entry = |Named { name, value }: &Named<Rational>| format!("{} = \"{value}\"", as_key(name));
    let entries: Vec<String> = precisions.iter().map(entry).collect();
    let solved = file.without_note(&Rational::ONE);
    let (settings, tables) = solved.split_once("\n[").expect("a problem has tables");
    let is_replaced = |line: &&str| line.starts_with("delta") || line.starts_with("norm");
    let kept: Vec<&str> = settings.lines().filter(|line| !is_replaced(line)).collect();
    format!("{}\ndelta = {{ {} }}\n[{tables}", kept.join("\n"), entries.join(", "))
}

/// Fetches what lies outside the problem file.
struct Outside<'a> {
    engine: &'a Engine,
    stop: Stop<'a>,
    level: usize,
    default_delta: Option<Rational>,
    values: &'a [Named<Rational>],
    paths: Vec<PathBuf>,
    approximation: Option<Approximation>,
    declared: Vec<String>,
    /// Set if a plugin failed through no fault of the file's.
    fault: Option<Error>,
}

impl Outside<'_> {
    fn blame(&mut self, why: &opacert_host::Error) -> ModelError {
        self.fault = (!why.is_bad_input()).then(|| why.clone().into());
        let parameter = match why {
            opacert_host::Error::BadParameter { parameter, .. } => Some(parameter.clone()),
            _ => None,
        };
        ModelError { reason: why.to_string(), parameter }
    }

    /// The problem's folder. The file in it is noted as an input.
    fn folder_of(&mut self, file_name: &str) -> PathBuf {
        let folder = self.paths[0].parent().unwrap_or(Path::new("")).to_owned();
        self.paths.push(folder.join(file_name));
        folder
    }
}

impl Resolver for Outside<'_> {
    fn expand(&mut self, plugin: &str, given: &str) -> Result<Expansion, ModelError> {
        let more_time = TIME_PER_BYTE.mul_f64(given.len() as f64);
        let expanded = parameters::from_toml(plugin, given).and_then(|given| {
            let mut plugin = self.engine.host.dynamics(plugin, self.stop)?;
            plugin.patience = plugin.patience.saturating_add(more_time);
            self.declared = plugin.info().parameters.iter().map(|it| it.name.clone()).collect();
            self.approximation = plugin.approximation(&given, self.stop)?;
            plugin.expand(&given, self.level, self.stop)
        });
        expanded
            .map(|done| Expansion { toml: done.toml, note: done.note })
            .map_err(|why| self.blame(&why))
    }

    fn quantities(&mut self, plugin: &str) -> Result<Vec<Quantity>, ModelError> {
        let asked = self.engine.host.dynamics(plugin, self.stop).and_then(|mut plugin| {
            let declared = plugin.quantities(self.stop)?.into_iter().map(|it| Quantity {
                name: it.name,
                shape: if it.is_file {
                    Shape::File
                } else {
                    it.sides.map_or(Shape::Number, Shape::Matrix)
                },
            });
            let plain = plugin.info().parameters.iter();
            let plain = plain.filter(|it| matches!(it.of_type, Type::Number | Type::Integer));
            let plain = plain.map(|it| Quantity { name: it.name.clone(), shape: Shape::Decimal });
            Ok(declared.chain(plain).collect())
        });
        asked.map_err(|why| self.blame(&why))
    }

    fn level(&self) -> usize {
        self.level
    }

    fn text_file(&mut self, file_name: &str) -> Result<String, String> {
        let bytes = opacert_exchange::read_in_folder(&self.folder_of(file_name), file_name);
        bytes.map(|bytes| opacert_files::decode(&bytes)).map_err(|why| why.to_string())
    }

    fn network(&mut self, file_name: &str) -> Result<Network, String> {
        opacert_exchange::read_network(&self.folder_of(file_name), file_name)
            .map_err(|why| why.to_string())
    }

    fn values(&self) -> Vec<Named<Rational>> {
        self.values.to_vec()
    }

    fn parameters(&self) -> Vec<String> {
        self.declared.clone()
    }

    fn default_delta(&self) -> Option<Rational> {
        self.default_delta.clone()
    }
}
