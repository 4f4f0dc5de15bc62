//! Finds a plugin by its name, loading as little as it can.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use opacert_abi::{Kind, Parameters};

use crate::{
    DynamicsHandle, Error, Folders, Launcher, LearnerHandle, Limit, PwlHandle, SolverHandle,
    error::suggest, found::Found, link::Link, parameters, serve::Greeting, source::Source,
    warnings::Warnings,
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

    /// Its parameters come with each call.
    pub fn dynamics(&self, name: &str, limit: Limit) -> Result<DynamicsHandle, Error> {
        Ok(DynamicsHandle::new(self.link(Some(Kind::Dynamics), name, limit)?))
    }

    pub fn learner(
        &self,
        name: &str,
        settings: &Parameters,
        limit: Limit,
    ) -> Result<LearnerHandle, Error> {
        self.configured(Kind::Learner, name, settings, limit)
            .map(|(link, all)| LearnerHandle::new(link, all))
    }

    pub fn pwl(&self, name: &str, settings: &Parameters, limit: Limit) -> Result<PwlHandle, Error> {
        self.configured(Kind::Pwl, name, settings, limit)
            .map(|(link, all)| PwlHandle::new(link, all))
    }

    pub fn solver(
        &self,
        name: &str,
        settings: &Parameters,
        limit: Limit,
    ) -> Result<SolverHandle, Error> {
        self.configured(Kind::Solver, name, settings, limit)
            .map(|(link, all)| SolverHandle::new(link, all))
    }

    /// The plugin of that name, of whatever kind.
    pub fn find(&self, name: &str, limit: Limit) -> Result<Found, Error> {
        Ok(self.link(None, name, limit)?.found().clone())
    }

    /// Makes a call that the interface has no method for. `None` if the plugin does not know it.
    pub fn extend(
        &self,
        name: &str,
        method: &str,
        request: &str,
        limit: Limit,
    ) -> Result<Option<String>, Error> {
        self.link(None, name, limit)?.try_call(opacert_abi::wire::EXTEND, &(method, request), limit)
    }

    /// Loads every library to see what it holds.
    pub fn catalogue(&self, limit: Limit) -> Result<Catalogue, Error> {
        let mut catalogue = Catalogue::default();
        for source in self.sources.iter() {
            match contents(source, limit)? {
                Ok(plugins) => {
                    plugins.iter().for_each(|plugin| catalogue.add(Found::new(plugin, source)))
                }
                Err(reason) => catalogue.failures.push(failure(source, reason)),
            }
        }
        catalogue.plugins.sort_by(|a, b| (a.kind, &a.info.name).cmp(&(b.kind, &b.info.name)));
        Ok(catalogue)
    }

    /// Lines for the user that have not been taken yet, each given once: a library that failed to
    /// load, or a plugin that printed to standard output.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Whether the plugin has been seen to print to standard output.
    pub fn has_printed(&self, name: &str) -> bool {
        self.warnings.has_printed(name)
    }

    fn configured(
        &self,
        kind: Kind,
        name: &str,
        given: &Parameters,
        limit: Limit,
    ) -> Result<(Link, Parameters), Error> {
        let link = self.link(Some(kind), name, limit)?;
        let settings = parameters::complete(&link.found().info, given)?;
        Ok((link, settings))
    }

    fn link(&self, kind: Option<Kind>, name: &str, limit: Limit) -> Result<Link, Error> {
        let mut chosen: Option<(Found, &Arc<Source>)> = None;
        let mut unavailable = None;
        for source in self.sources.iter() {
            let built_in = chosen.as_ref().is_some_and(|(found, _)| found.library.is_none());
            if source.is_known_by_name() && (built_in || !source.is_named(name)) {
                continue;
            }
            match contents(source, limit)? {
                Err(reason) if source.is_named(name) => unavailable = Some(reason.clone()),
                Err(reason) => {
                    self.warnings.add(format!("not loaded: {}", failure(source, reason)))
                }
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
                Ok(Link::new(self.warnings.clone(), source.clone(), found))
            }
            (None, Some(reason)) => Err(Error::Unavailable { plugin: name.into(), reason }),
            _ => Err(not_found(kind, name, &self.catalogue(limit)?)),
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

fn contents<'a>(source: &'a Source, limit: Limit) -> Result<&'a Greeting, Error> {
    let file_name =
        || source.path().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    source.plugins(limit).map_err(|stopped| stopped.blame(&file_name()))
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
