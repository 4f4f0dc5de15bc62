//! What a command works with: its options merged with the config file, the engine, and the outlet.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use opacert_engine::{Delta, Engine, Lifespan, Question, Settings, Source, Stop};
use opacert_host::{Folders, Host, Launcher};

use crate::{
    config::Config,
    console,
    exit::{Failure, Status},
    folder,
    options::{Common, Solving, Subject},
    outlet::{Answer, INTERRUPTED, Outlet},
    progress::Progress,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

type Load = fn(&Engine, &Source, Option<&Delta>, Stop) -> Result<Question, opacert_engine::Error>;

/// Clones share everything.
#[derive(Clone)]
pub struct Session {
    pub engine: Engine,
    pub config: Arc<Config>,
    /// Due at `--timeout`, or on Ctrl-C or SIGTERM.
    pub stop: Stop<'static>,
    pub started: Instant,
    /// How long secret runs last, which does not depend on δ. Unset until it has been worked out.
    pub lifespan: Arc<OnceLock<Option<Lifespan>>>,
    saves: bool,
    outlet: Outlet,
}

impl Session {
    /// Starts the clock. A command that proves nothing passes `&Solving::default()`.
    pub fn open(common: &Common, solving: &Solving) -> Result<Self, Failure> {
        let started = Instant::now();
        let config = Config::read(common.config.as_deref())?;
        if let Some(path) = &config.path {
            console::log(&format!("Reading options from {}", path.display()));
        }
        let timeout = common.timeout.or(config.common.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let stop = Stop::new(started.checked_add(timeout), &INTERRUPTED);
        let outlet = Outlet::default();
        let (solving, default) = (config.under(solving), Settings::default());
        {
            let mut state = outlet.lock();
            (state.as_json, state.force) = (common.json || config.common.json, common.force);
            (state.config, state.out) = (config.path.clone(), solving.out.clone());
            state.inputs.extend(config.path.clone());
        }
        outlet.guard(stop.deadline)?;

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
        let (config, saves) = (Arc::new(config), solving.out.is_some());
        Ok(Self { engine, config, stop, started, lifespan: Arc::default(), saves, outlet })
    }

    /// Refuses a plugin that is named and missing, with its line if the config file named it.
    pub fn vet_settings(&self) -> Result<(), Failure> {
        use opacert_host::Error::{NotFound, Unavailable};
        let (host, limit, file) = (self.engine.host(), self.stop.into(), &self.config.solving);
        let settings = self.engine.settings();
        let blame = |key: &str, fault: Option<opacert_host::Error>| match fault {
            Some(why @ (NotFound { .. } | Unavailable { .. })) => Err(self.config.refuse(key, why)),
            _ => Ok(()),
        };
        for name in file.solver.iter().flatten().filter(|it| settings.solvers.contains(it)) {
            blame("solver", host.solver(name, &settings.of_plugin(name), limit).err())?;
        }
        for name in file.learner.iter().flatten().filter(|it| settings.learners.contains(it)) {
            blame("learner", host.learner(name, &settings.of_plugin(name), limit).err())?;
        }
        if let Some(name) = file.pwl.as_ref().filter(|_| file.pwl == settings.pwl) {
            blame("pwl", host.pwl(name, &settings.of_plugin(name), limit).err())?;
        }
        Ok(self.engine.vet_settings(self.stop)?)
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
        self.load_for("", subject)
    }

    /// [`Self::load`] for a command that saves its result. `task` is what it does with the problem:
    /// two runs answer the same question only if their tasks are equal.
    pub fn load_for(&self, task: &str, subject: &Subject) -> Result<Question, Failure> {
        self.load_with(Engine::load, task, subject)
    }

    /// [`Self::load_for`] by another of the engine's ways to load.
    pub fn load_with(
        &self,
        load: Load,
        task: &str,
        subject: &Subject,
    ) -> Result<Question, Failure> {
        let delta = subject.delta.as_ref().or(self.config.delta.as_ref());
        self.load_at(load, task, &subject.problem, delta)
    }

    /// [`Self::load_for`] for a command that chooses δ itself.
    pub fn load_at(
        &self,
        load: Load,
        task: &str,
        problem: &Path,
        delta: Option<&Delta>,
    ) -> Result<Question, Failure> {
        let note = |key: &str, text: &str| {
            let digest = folder::digest(format!("{task}\0{text}").as_bytes());
            self.outlet.lock().asked[key] = digest.into();
        };
        let source = self.read(problem)?;
        note("given", &format!("{delta:?}\0{}", source.text));
        let question = load(&self.engine, &source, delta, self.stop)?;
        note("solved", question.text());
        question.paths().iter().for_each(|path| self.protect(path));
        Ok(question)
    }

    /// Works out [`Self::lifespan`], if that has not been done.
    pub fn survey_lifespan(&self, question: &Question) {
        self.lifespan.get_or_init(|| Lifespan::of(question.problem()));
    }

    /// Takes the `--out` folder, if there is one. Call it once all inputs have been read and
    /// accepted. `nested` is for a command that writes to subfolders.
    pub fn claim_folder(&self, nested: bool) -> Result<(), Failure> {
        self.outlet.lock().claim_folder(nested)
    }

    /// Whether the answer's files will be saved.
    pub fn saves(&self) -> bool {
        self.saves
    }

    /// What to answer, given the reason, if the command overruns its time or cannot decide. A command
    /// calls this anew with each finding, so that none is lost. `fallback` must be quick.
    pub fn if_stopped(&self, fallback: impl Fn(&Self, &str) -> Answer + Send + 'static) {
        let session = self.clone();
        self.outlet.lock().fallback = Some(Box::new(move |reason| {
            session.engine.flush_warnings();
            fallback(&session, reason)
        }));
    }

    /// Writes files by the rule of [`crate::overwrite`].
    pub fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<(), Failure> {
        self.outlet.lock().write(files)
    }

    /// Saves and prints the answer. An undecided run gives the one from [`Self::if_stopped`].
    pub fn finish(&self, answer: Result<Answer, Failure>) -> Result<Status, Failure> {
        self.engine.flush_warnings();
        let mut outlet = self.outlet.lock();
        let status = match answer {
            Ok(answer) => outlet.deliver(answer),
            Err(Failure::Undecided(reason)) => outlet.give_up(&reason),
            Err(failure) => Err(failure),
        };
        // It holds a clone of this session, and so would keep the workers alive.
        outlet.fallback = None;
        status
    }
}
