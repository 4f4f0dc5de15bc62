//! The engine itself: plugins, settings, and someone to report to.

use std::{num::NonZeroUsize, sync::Arc};

use opacert_host::{Host, parameters};

use crate::{Assurance, Error, Event, Settings, Stop};

/// Clones share their plugins' workers and their watcher.
#[derive(Clone)]
pub struct Engine {
    pub(crate) host: Host,
    pub(crate) settings: Settings,
    watcher: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Engine {
    /// It uses fewer threads than `settings` asks for if a limit on memory has no room for them.
    pub fn new(host: Host, mut settings: Settings) -> Self {
        let most = NonZeroUsize::new(opacert_prover::most_threads()).unwrap_or(NonZeroUsize::MIN);
        settings.threads = settings.threads.min(most);
        Self { host, settings, watcher: Arc::new(|_| {}) }
    }

    /// Sends warnings and progress to `watcher`, from any thread.
    #[must_use]
    pub fn watched_by(self, watcher: impl Fn(Event) + Send + Sync + 'static) -> Self {
        let watcher = Arc::new(watcher);
        let listener = watcher.clone();
        let host = self.host.heard_by(move |warning| listener(Event::Warning(warning)));
        Self { host, watcher, ..self }
    }

    /// For one of several jobs that run side by side: it has so many threads, and passes on only warnings.
    pub(crate) fn beside_others(&self, threads: usize) -> Self {
        let threads = NonZeroUsize::new(threads).unwrap_or(NonZeroUsize::MIN);
        let settings = Settings { threads, ..self.settings.clone() };
        Self { host: self.host.clone(), settings, watcher: Arc::new(|_| {}) }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn threads(&self) -> usize {
        self.settings.threads.get()
    }

    pub(crate) fn report(&self, event: Event) {
        (self.watcher)(event);
    }

    pub(crate) fn warn(&self, warning: &str) {
        self.host.warn(warning);
    }

    /// Refuses a misspelt plugin or setting, also where this run has no use for it.
    pub fn vet_settings(&self, stop: Stop) -> Result<(), Error> {
        for (name, given) in &self.settings.plugins {
            match self.host.find(None, name, stop) {
                Err(opacert_host::Error::Unavailable { .. }) => {}
                found => drop(parameters::complete(&found?.info, given)?),
            }
        }
        for name in &self.settings.learners {
            self.host.learner(name, &self.settings.of_plugin(name), stop)?;
        }
        let Settings { solvers, pwl, assurance, .. } = &self.settings;
        if !solvers.is_empty() || pwl.is_some() || *assurance == Assurance::Solvers {
            self.panel(stop)?;
        }
        Ok(())
    }
}
