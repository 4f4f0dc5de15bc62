//! What a command works with: its options merged with the config file, the engine, and the outlet.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use opacert_engine::{Delta, Engine, Question, Settings, Source, Stop};
use opacert_host::{Folders, Host, Launcher};

use crate::{
    config::Config,
    exit::{Failure, Status},
    folder::Folder,
    options::{Common, Solving, Subject},
    outlet::{Answer, INTERRUPTED, Outlet},
    progress::Progress,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Session {
    pub engine: Engine,
    pub config: Config,
    /// Due at `--timeout`, or on Ctrl-C or SIGTERM.
    pub stop: Stop<'static>,
    pub started: Instant,
    out: Option<PathBuf>,
    outlet: Outlet,
}

impl Session {
    /// Starts the clock. A command that proves nothing passes `&Solving::default()`.
    pub fn open(common: &Common, solving: &Solving) -> Result<Self, Failure> {
        let started = Instant::now();
        let config = Config::read(common.config.as_deref())?;
        let timeout = common.timeout.or(config.common.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let stop = Stop::new(started.checked_add(timeout), &INTERRUPTED);
        let outlet = Outlet::default();
        outlet.lock().as_json = common.json || config.common.json;
        outlet.lock().inputs.extend(config.path.clone());
        outlet.guard(stop.deadline)?;

        let (solving, default) = (config.under(solving), Settings::default());
        let settings = Settings {
            seed: solving.seed.unwrap_or(default.seed),
            threads: solving.threads.unwrap_or(default.threads),
            solvers: solving.solver.concat(),
            learners: solving.learner.concat(),
            pwl: solving.pwl,
            assurance: solving.assurance.unwrap_or(default.assurance),
            plugins: config.plugins.clone(),
        };
        let host = Host::new(Launcher::this_program(), &Folders::standard(&common.plugin_dir))?;
        let progress = Progress::since(started);
        let engine = Engine::new(host, settings).watched_by(move |event| progress.show(event));
        Ok(Self { engine, config, stop, started, out: solving.out, outlet })
    }

    /// Reads an input file, which the run will then refuse to overwrite.
    pub fn read(&self, path: &Path) -> Result<Source, Failure> {
        self.protect(path);
        Ok(Source::read(path)?)
    }

    /// Marks a file as an input of the run.
    pub fn protect(&self, path: &Path) {
        self.outlet.lock().inputs.push(path.to_owned());
    }

    /// Reads the problem, refuses it unless it is well formed, and poses it at the chosen δ.
    pub fn load(&self, subject: &Subject) -> Result<Question, Failure> {
        self.load_at(&subject.problem, subject.delta.as_ref().or(self.config.delta.as_ref()))
    }

    /// [`Self::load`] for a command that chooses δ itself.
    pub fn load_at(&self, problem: &Path, delta: Option<&Delta>) -> Result<Question, Failure> {
        let question = self.engine.load(&self.read(problem)?, delta, self.stop)?;
        question.paths().iter().for_each(|path| self.protect(path));
        Ok(question)
    }

    /// Takes the `--out` folder, if there is one, and clears out an earlier run. Call it once all
    /// inputs have been read and accepted. `nested` is for a command that writes to subfolders.
    pub fn claim_folder(&self, nested: bool) -> Result<(), Failure> {
        let mut outlet = self.outlet.lock();
        if let Some(path) = &self.out
            && outlet.folder.is_none()
        {
            let folder = Folder::open(path, nested, &outlet.inputs)?;
            outlet.folder.insert(folder).clear()?;
        }
        Ok(())
    }

    /// Whether the answer's files will be saved.
    pub fn saves(&self) -> bool {
        self.out.is_some()
    }

    /// What to answer, given the reason, if the command overruns its time or cannot decide.
    pub fn if_stopped(&self, fallback: impl Fn(&str) -> Answer + Send + 'static) {
        self.outlet.lock().fallback = Some(Box::new(fallback));
    }

    /// Writes one file atomically, unless it is an input of the run.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        self.outlet.lock().write(path, bytes)
    }

    /// Saves and prints the answer. An undecided run gives the one from [`Self::if_stopped`].
    pub fn finish(&self, answer: Result<Answer, Failure>) -> Result<Status, Failure> {
        self.engine.flush_warnings();
        match answer {
            Ok(answer) => self.outlet.lock().deliver(answer),
            Err(Failure::Undecided(reason)) => {
                if self.outlet.lock().fallback.is_some() {
                    self.claim_folder(false)?;
                }
                self.outlet.lock().give_up(&reason)
            }
            Err(failure) => Err(failure),
        }
    }
}
