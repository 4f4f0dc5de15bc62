//! A library, or the set of built-in plugins, with its idle workers.

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

use crate::{
    Error, Fault, Launcher, Stop,
    error::one_line,
    folders::LibraryFile,
    serve::{self, Greeting},
    vet,
    worker::Worker,
};

pub(crate) struct Source {
    /// `None` for the built-in plugins.
    pub file: Option<LibraryFile>,
    launcher: Launcher,
    plugins: OnceLock<Greeting>,
    idle: Mutex<Vec<Worker>>,
}

/// The lists behind these locks stay valid whatever panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Source {
    pub fn new(file: Option<LibraryFile>, launcher: &Launcher) -> Self {
        Self { file, launcher: launcher.clone(), plugins: OnceLock::new(), idle: Mutex::default() }
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.path.as_path())
    }

    /// Whether the file's name says that it holds this plugin.
    pub fn is_named(&self, plugin: &str) -> bool {
        self.file
            .as_ref()
            .and_then(|file| file.named.as_ref())
            .is_some_and(|name| *name == plugin.replace('-', "_"))
    }

    /// In the install's own folder a file's name is believed, which saves loading it to ask.
    pub fn is_known_by_name(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.installed && file.named.is_some())
    }

    /// What it holds, or why it does not load. The worker that found out stays for the first call.
    pub fn plugins(&self, stop: Stop) -> Result<&Greeting, Error> {
        if let Some(known) = self.plugins.get() {
            return Ok(known);
        }
        let greeting = match self.path() {
            None => serve::built_in_endpoints().iter_mut().map(serve::describe).collect(),
            Some(path) => self.probe(path, stop)?,
        };
        let vetted = greeting
            .and_then(|plugins| plugins.iter().try_for_each(vet::description).map(|()| plugins));
        Ok(self.plugins.get_or_init(|| vetted.map_err(|why| one_line(&why))))
    }

    fn probe(&self, path: &Path, stop: Stop) -> Result<Greeting, Error> {
        match Worker::start(&self.launcher, Some(path), stop) {
            Ok((worker, greeting)) => {
                if greeting.is_ok() {
                    self.put_back(worker);
                }
                Ok(greeting)
            }
            Err(late @ Fault::Overran) if stop.is_due() => {
                Err(late.blame(&path.file_name().unwrap_or_default().to_string_lossy(), stop))
            }
            Err(fault) => Ok(Err(format!("while loading, it {fault}"))),
        }
    }

    pub fn take_worker(&self, stop: Stop) -> Result<Worker, Fault> {
        let mut idle = lock(&self.idle);
        idle.retain_mut(Worker::is_alive);
        if let Some(worker) = idle.pop() {
            return Ok(worker);
        }
        drop(idle);
        let (worker, greeting) = Worker::start(&self.launcher, self.path(), stop)?;
        greeting.map_err(|why| Fault::NotStarted(one_line(&why)))?;
        Ok(worker)
    }

    pub fn put_back(&self, worker: Worker) {
        lock(&self.idle).push(worker);
    }
}
