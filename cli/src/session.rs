//! What a command works with: its options merged with the config file, the engine, and the output.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use opacert_abi::Kind;
use opacert_engine::{
    Delta, Engine, Error, Question, Slips, Source, Stop,
    output::asked,
    record::{Record, Recorder},
};
use opacert_host::{Folders, Host, Launcher};

use crate::{
    config::Config,
    console,
    options::{Common, Problem, Solving, Subject},
    output::{INTERRUPTED, Output, guard},
    progress,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Clones share everything.
#[derive(Clone)]
pub struct Session {
    pub engine: Engine,
    pub config: Arc<Config>,
    /// Due at `--timeout`, or on Ctrl-C or SIGTERM.
    pub stop: Stop<'static>,
    recorder: Recorder,
    output: Arc<Mutex<Output>>,
}

impl Session {
    /// Starts the clock.
    pub fn open(common: &Common, solving: Solving) -> Result<Self, Error> {
        let started = Instant::now();
        let config = Config::read(common.config.as_deref())?;
        if let Some(path) = &config.path {
            console::log(&format!("Reading options from {}", path.display()));
        }
        let timeout = common.timeout.or(config.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let stop = Stop::new(started.checked_add(timeout), &INTERRUPTED);
        let out = solving.out.clone().or(config.out.clone());
        let settings = solving.over(config.settings.clone());
        let recorder = Recorder::new(started, settings.seed, out.is_some());

        let mut output = Output::default();
        (output.as_json, output.writer.force) = (common.json || config.json, common.force);
        (output.config, output.out, output.deadline) = (config.path.clone(), out, stop.deadline);
        output.writer.inputs.extend(config.path.clone());
        let output = Arc::new(Mutex::new(output));
        guard(output.clone(), stop)?;

        let host = Host::new(Launcher::this_program(), &Folders::standard(&common.plugin_dir))?;
        let engine = Engine::new(host, settings).watched_by(progress::watcher(started));
        Ok(Self { engine, config: Arc::new(config), stop, recorder, output })
    }

    pub fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Once the problem has been read, it knows the values that were set.
    pub fn recorder(&self) -> Recorder {
        self.recorder.with_values(&self.output().values)
    }

    /// Refuses a plugin that is named and missing, with its line if the config file named it. Then
    /// it takes the `--out` folder, as [`Output::claim_folder`] does.
    pub fn begin(&self, nested: bool) -> Result<(), Error> {
        use opacert_host::Error::{NotFound, Unavailable};
        let (file, used) = (&self.config.settings, self.engine.settings());
        for (kind, named, used) in [
            (Kind::Solver, &file.solvers[..], &used.solvers[..]),
            (Kind::Learner, &file.learners, &used.learners),
            (Kind::Pwl, file.pwl.as_slice(), used.pwl.as_slice()),
        ] {
            for name in named.iter().filter(|name| used.contains(name)) {
                let found = self.engine.host().find(Some(kind), name, self.stop);
                if let Err(why @ (NotFound { .. } | Unavailable { .. })) = found {
                    return Err(self.config.refuse(&kind.to_string(), why));
                }
            }
        }
        self.engine.vet_settings(self.stop)?;
        self.output().claim_folder(nested)
    }

    /// Reads an input file, which the run will then refuse to overwrite.
    pub fn read(&self, path: &Path) -> Result<Source, Error> {
        self.output().protect(path);
        Source::read(path)
    }

    /// Reads the problem's text, from its file or from standard input, with the values that are set.
    pub fn read_problem(&self, problem: &Problem) -> Result<Source, Error> {
        let source = if problem.path == Path::new("-") {
            // A file that the shell redirects is an input like any other.
            let redirected = Some(Path::new("/dev/stdin")).filter(|it| it.is_file());
            redirected.inspect(|file| self.output().protect(file));
            Source::read_standard_input()?
        } else {
            self.read(&problem.path)?
        };
        let source = source.with_values(&problem.set);
        self.output().values.clone_from(&source.values);
        Ok(source)
    }

    /// Reads the problem, refuses it unless it is well formed, and poses it at the chosen δ.
    pub fn load(&self, subject: &Subject) -> Result<Question, Error> {
        self.load_for("", Slips::Refuse, &subject.file, self.delta(subject))
    }

    /// The flag's, or else the config file's.
    pub fn delta<'a>(&'a self, subject: &'a Subject) -> Option<&'a Delta> {
        subject.delta.as_ref().or(self.config.delta.as_ref())
    }

    /// `task` is what the command does with the problem, as for [`asked`].
    pub fn load_for(
        &self,
        task: &str,
        slips: Slips,
        problem: &Problem,
        delta: Option<&Delta>,
    ) -> Result<Question, Error> {
        let source = self.read_problem(problem)?;
        self.output().asked = asked(task, &source, delta, None);
        let question = self.engine.load_with(slips, &source, delta, self.stop)?;
        self.output().asked = asked(task, &source, delta, Some(&question));
        question.paths().iter().for_each(|path| self.output().protect(path));
        Ok(question)
    }

    /// What to answer, given the reason, if the command overruns its time or cannot decide.
    /// `fallback` must be quick.
    pub fn if_stopped(&self, fallback: impl Fn(&Recorder, &str) -> Record + Send + 'static) {
        let recorder = self.recorder.clone();
        self.output().fallback =
            Some(Box::new(move |values, reason| fallback(&recorder.with_values(values), reason)));
    }

    /// [`Self::if_stopped`] for a finding. A command calls it with each one, so that none is lost.
    pub fn hold(&self, brief: impl Fn(&Recorder, &str) -> Record + Send + 'static) {
        self.if_stopped(move |recorder, reason| {
            console::warn(&format!("{reason}, so some details are missing; what is stated stands"));
            brief(recorder, reason)
        });
    }
}
