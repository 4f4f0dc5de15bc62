//! What a command works with: its options merged with the config file, the engine, and the output.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use opacert_engine::{
    Delta, Engine, Question, Settings, Source, Stop,
    output::digest,
    record::{Record, Recorder},
};
use opacert_host::{Folders, Host, Launcher};

use crate::{
    config::Config,
    console,
    exit::{Error, Status},
    options::{Common, Solving, Subject},
    output::{INTERRUPTED, Output, Reply},
    progress::Progress,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

type Load = fn(&Engine, &Source, Option<&Delta>, Stop) -> Result<Question, Error>;

/// Clones share everything.
#[derive(Clone)]
pub struct Session {
    pub engine: Engine,
    pub config: Arc<Config>,
    /// Due at `--timeout`, or on Ctrl-C or SIGTERM.
    pub stop: Stop<'static>,
    pub recorder: Recorder,
    output: Output,
}

impl Session {
    /// Starts the clock. A command that proves nothing passes `&Solving::default()`.
    pub fn open(common: &Common, solving: &Solving) -> Result<Self, Error> {
        let started = Instant::now();
        let config = Config::read(common.config.as_deref())?;
        if let Some(path) = &config.path {
            console::log(&format!("Reading options from {}", path.display()));
        }
        let timeout = common.timeout.or(config.common.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let stop = Stop::new(started.checked_add(timeout), &INTERRUPTED);
        let (solving, default) = (config.under(solving), Settings::default());
        let output = Output::default();
        {
            let mut state = output.lock();
            state.as_json = common.json || config.common.json;
            (state.config, state.out) = (config.path.clone(), solving.out.clone());
            state.writer.force = common.force;
            state.writer.inputs.extend(config.path.clone());
        }
        output.guard(stop)?;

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
        let recorder = Recorder::new(started, settings.seed, solving.out.is_some());
        let progress = Progress::since(started);
        let engine = Engine::new(host, settings).watched_by(move |event| progress.show(event));
        Ok(Self { engine, config: Arc::new(config), stop, recorder, output })
    }

    /// Refuses a plugin that is named and missing, with its line if the config file named it.
    pub fn vet_settings(&self) -> Result<(), Error> {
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
        self.engine.vet_settings(self.stop)
    }

    /// Reads an input file, which the run will then refuse to overwrite.
    pub fn read(&self, path: &Path) -> Result<Source, Error> {
        self.protect(path);
        Source::read(path)
    }

    /// Marks a file as an input of the run.
    pub fn protect(&self, path: &Path) {
        self.output.lock().writer.inputs.push(path.to_owned());
    }

    /// Reads the problem, refuses it unless it is well formed, and poses it at the chosen δ.
    pub fn load(&self, subject: &Subject) -> Result<Question, Error> {
        self.load_for("", Engine::load, &subject.problem, self.delta(subject))
    }

    /// The flag's, or else the config file's.
    pub fn delta<'a>(&'a self, subject: &'a Subject) -> Option<&'a Delta> {
        subject.delta.as_ref().or(self.config.delta.as_ref())
    }

    /// `task` is what the command does with the problem: two saved runs answer the same question
    /// only if their tasks are equal.
    pub fn load_for(
        &self,
        task: &str,
        load: Load,
        problem: &Path,
        delta: Option<&Delta>,
    ) -> Result<Question, Error> {
        let of_task = |text: &str| Some(digest(format!("{task}\0{text}").as_bytes()));
        let source = self.read(problem)?;
        self.output.lock().asked.given = of_task(&format!("{delta:?}\0{}", source.text));
        let question = load(&self.engine, &source, delta, self.stop)?;
        self.output.lock().asked.solved = of_task(question.text());
        question.paths().iter().for_each(|path| self.protect(path));
        Ok(question)
    }

    /// Takes the `--out` folder, if there is one. Call it once all inputs have been read and
    /// accepted. `nested` is for a command that writes to subfolders.
    pub fn claim_folder(&self, nested: bool) -> Result<(), Error> {
        self.output.lock().claim_folder(nested)
    }

    /// What to answer, given the reason, if the command overruns its time or cannot decide.
    /// `fallback` must be quick.
    pub fn if_stopped(&self, fallback: impl Fn(&Recorder, &str) -> Record + Send + 'static) {
        let (engine, recorder) = (self.engine.clone(), self.recorder.clone());
        self.output.lock().fallback = Some(Box::new(move |reason| {
            engine.flush_warnings();
            fallback(&recorder, reason)
        }));
    }

    /// [`Self::if_stopped`] for a finding. A command calls it with each one, so that none is lost.
    pub fn hold(&self, brief: impl Fn(&Recorder, &str) -> Record + Send + 'static) {
        self.if_stopped(move |recorder, reason| {
            console::warn(&format!("{reason}, so some details are missing; what is stated stands"));
            brief(recorder, reason)
        });
    }

    /// Writes files, or none if one of them is an input of the run.
    pub fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<(), Error> {
        self.output.lock().write(files)
    }

    /// Prints the reply of a command that proves nothing.
    pub fn finish(&self, reply: Result<Reply, Error>) -> Result<Status, Error> {
        self.engine.flush_warnings();
        self.output.lock().reply(reply?)
    }

    /// Saves and prints the record. An undecided run gives the one from [`Self::if_stopped`].
    pub fn conclude(&self, record: Result<Record, Error>) -> Result<Status, Error> {
        self.engine.flush_warnings();
        let mut output = self.output.lock();
        let status = match record {
            Ok(record) => output.deliver(record),
            Err(Error::Undecided(reason)) => output.give_up(&reason),
            Err(error) => Err(error),
        };
        // It holds a clone of the engine, and so would keep the workers alive.
        output.fallback = None;
        status
    }
}
