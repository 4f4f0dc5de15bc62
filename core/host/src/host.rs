//! Finds a plugin by its name, loading as little as it can.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use opacert_abi::{Kind, Parameters, wire};

use crate::{
    DynamicsHandle, Error, Folders, Found, Handle, Launcher, LearnerHandle, PwlHandle,
    SolverHandle, Stop,
    error::suggest,
    parameters,
    source::{Source, lock},
    warnings::{Warnings, printed},
};

/// The plugins within reach. Clones share their workers, which end with the last clone or handle.
#[derive(Clone)]
pub struct Host {
    /// The built-in plugins come first.
    sources: Arc<[Arc<Source>]>,
    warnings: Warnings,
}

/// A library that cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub library: PathBuf,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    /// In order of kind and name.
    pub plugins: Vec<Found>,
    pub failures: Vec<Failure>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.library.display(), self.reason)
    }
}

impl Host {
    /// Lists the folders. No process starts until a plugin is asked for.
    pub fn new(launcher: Launcher, folders: &Folders) -> Result<Self, Error> {
        let files = std::iter::once(None).chain(folders.libraries()?.into_iter().map(Some));
        let sources = files.map(|file| Arc::new(Source::new(file, &launcher))).collect();
        Ok(Self { sources, warnings: Warnings::default() })
    }

    /// The same plugins and workers, with warnings of their own that go to `listener` at once.
    #[must_use]
    pub fn heard_by(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let warnings = Warnings { listener: Some(Arc::new(listener)), ..Warnings::default() };
        Self { warnings, ..self }
    }

    /// Its parameters come with each call.
    pub fn dynamics(&self, name: &str, stop: Stop) -> Result<DynamicsHandle, Error> {
        self.open(Some(Kind::Dynamics), name, None, stop)
    }

    pub fn learner(
        &self,
        name: &str,
        given: &Parameters,
        stop: Stop,
    ) -> Result<LearnerHandle, Error> {
        self.open(Some(Kind::Learner), name, Some(given), stop)
    }

    pub fn pwl(&self, name: &str, given: &Parameters, stop: Stop) -> Result<PwlHandle, Error> {
        self.open(Some(Kind::Pwl), name, Some(given), stop)
    }

    pub fn solver(
        &self,
        name: &str,
        given: &Parameters,
        stop: Stop,
    ) -> Result<SolverHandle, Error> {
        self.open(Some(Kind::Solver), name, Some(given), stop)
    }

    /// The plugin of that name, of whatever kind unless one is given.
    pub fn find(&self, kind: Option<Kind>, name: &str, stop: Stop) -> Result<Found, Error> {
        Ok(self.open::<()>(kind, name, None, stop)?.found.clone())
    }

    /// Makes a call that the interface has no method for. `None` if the plugin does not know it.
    pub fn extend(
        &self,
        name: &str,
        method: &str,
        request: &str,
        stop: Stop,
    ) -> Result<Option<String>, Error> {
        self.open::<()>(None, name, None, stop)?.try_call(wire::EXTEND, &(method, request), stop)
    }

    /// Loads every library to see what it holds.
    pub fn catalogue(&self, stop: Stop) -> Result<Catalogue, Error> {
        let mut catalogue = Catalogue::default();
        for source in self.sources.iter() {
            match source.plugins(stop)? {
                Ok(plugins) => {
                    plugins.iter().for_each(|plugin| catalogue.add(Found::new(plugin, source)))
                }
                Err(reason) => catalogue.failures.push(failure(source, reason)),
            }
        }
        catalogue.plugins.sort_by(|a, b| (a.kind, &a.info.name).cmp(&(b.kind, &b.info.name)));
        Ok(catalogue)
    }

    /// Gives a warning, unless it has been given before.
    pub fn warn(&self, line: &str) {
        self.warnings.add(line);
    }

    /// All so far. The host's own tell of a library that failed to load, or a plugin that printed.
    pub fn warnings(&self) -> Vec<String> {
        lock(&self.warnings.given).clone()
    }

    /// Whether the plugin has been seen to print to standard output.
    pub fn has_printed(&self, name: &str) -> bool {
        self.warnings().contains(&printed(name))
    }

    fn open<I: ?Sized>(
        &self,
        kind: Option<Kind>,
        name: &str,
        given: Option<&Parameters>,
        stop: Stop,
    ) -> Result<Handle<I>, Error> {
        let mut chosen: Option<(Found, &Arc<Source>)> = None;
        let mut unavailable = None;
        for source in self.sources.iter() {
            let built_in = chosen.as_ref().is_some_and(|(found, _)| found.library.is_none());
            if source.is_known_by_name() && (built_in || !source.is_named(name)) {
                continue;
            }
            match source.plugins(stop)? {
                Err(reason) if source.is_named(name) => unavailable = Some(reason.clone()),
                Err(reason) => self.warn(&format!("not loaded: {}", failure(source, reason))),
                Ok(plugins) => {
                    for plugin in plugins.iter().filter(|plugin| plugin.info.name == name) {
                        let found = Found::new(plugin, source);
                        match &chosen {
                            None => chosen = Some((found, source)),
                            Some((first, _)) if first.is_built_in_twin_of(&found) => {}
                            Some((first, _)) => return Err(clash(first, &found)),
                        }
                    }
                }
            }
        }
        match (chosen, unavailable) {
            (Some((found, source)), _) if kind.is_none_or(|kind| kind == found.kind) => {
                let settings = given.map(|given| parameters::complete(&found.info, given));
                let settings = settings.transpose()?.unwrap_or_default();
                Ok(Handle::new(found, settings, source.clone(), self.warnings.clone()))
            }
            (None, Some(reason)) => Err(Error::Unavailable { plugin: name.into(), reason }),
            _ => Err(not_found(kind, name, &self.catalogue(stop)?)),
        }
    }
}

impl Catalogue {
    fn add(&mut self, found: Found) {
        match self.plugins.iter().find(|first| first.info.name == found.info.name) {
            None => self.plugins.push(found),
            Some(first) if first.is_built_in_twin_of(&found) => {}
            Some(first) => {
                let reason = clash(first, &found).to_string();
                self.failures.push(Failure { library: found.library.unwrap_or_default(), reason });
            }
        }
    }
}

fn failure(source: &Source, reason: &str) -> Failure {
    Failure {
        library: source.path().unwrap_or(Path::new("built in")).to_owned(),
        reason: reason.into(),
    }
}

fn clash(first: &Found, second: &Found) -> Error {
    Error::Clash { plugin: first.info.name.clone(), first: first.origin(), second: second.origin() }
}

fn not_found(kind: Option<Kind>, name: &str, catalogue: &Catalogue) -> Error {
    let of_kind =
        catalogue.plugins.iter().filter(|found| kind.is_none_or(|kind| kind == found.kind));
    let hint = match catalogue.plugins.iter().find(|found| found.info.name == name) {
        Some(other) if kind.is_some_and(|kind| kind != other.kind) => {
            format!("that is a {} plugin", other.kind)
        }
        _ => suggest(name, &of_kind.map(|found| found.info.name.as_str()).collect::<Vec<_>>()),
    };
    let what = kind.map_or("plugin".into(), |kind| format!("{kind} plugin"));
    Error::NotFound { what, name: name.into(), hint }
}
