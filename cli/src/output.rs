//! The one way out for an answer, whether the command gives it or the clock does.

use std::{
    path::PathBuf,
    process,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use opacert_engine::{
    Stop,
    output::{Folder, Writer, shareable_json},
    record::{Record, why_stopped},
};
use opacert_outcome::{
    Circumstances,
    folder::{Asked, RESULT},
};
use serde::Serialize;
use serde_json::Value;

use crate::{
    console,
    exit::{self, Error, Status, bad_input},
    text,
};

/// Set by Ctrl-C and SIGTERM.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// How long a command has, past its deadline or a signal, to give its own answer.
const GRACE: Duration = Duration::from_millis(1200);
/// Figures usually take a fraction of a second, and a verdict should not wait long for them.
const MOST_FOR_FIGURES: Duration = Duration::from_secs(30);

/// What a command that proves nothing has to say.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: Status,
    pub text: String,
    /// An object, for `--json`.
    pub json: Value,
}

#[derive(Serialize)]
struct ReplyJson {
    #[serde(flatten)]
    own: Value,
    #[serde(flatten)]
    circumstances: Circumstances,
}

/// Makes the record of a command that was stopped, from the reason.
pub type Fallback = Box<dyn Fn(&str) -> Record + Send>;

#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<State>>);

/// Whoever holds its lock may write files, and the program does not end meanwhile.
#[derive(Default)]
pub struct State {
    pub as_json: bool,
    pub config: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub writer: Writer,
    pub asked: Asked,
    /// Only the commands that prove something have one.
    pub fallback: Option<Fallback>,
    folder: Option<Folder>,
    answered: bool,
    deadline: Option<Instant>,
}

impl Output {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the program soon after the deadline or a signal, whatever it is doing.
    /// Workers end by themselves when it does.
    pub fn guard(&self, stop: Stop<'static>) -> Result<(), Error> {
        let deadline = stop.deadline;
        self.lock().deadline = deadline;
        let (signal, signals) = mpsc::channel();
        let on_signal = move || {
            INTERRUPTED.store(true, Ordering::Relaxed);
            let _ = signal.send(());
        };
        ctrlc::set_handler(on_signal).map_err(|why| no_thread(&why))?;
        let output = self.clone();
        let watch = move || {
            let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
            let _ = signals.recv_timeout(left.unwrap_or(Duration::MAX));
            // A further signal cuts the wait short.
            let _ = signals.recv_timeout(GRACE);
            let mut state = output.lock();
            if !state.answered {
                process::exit(exit::code(state.give_up(why_stopped(stop))).into());
            }
        };
        thread::Builder::new().spawn(watch).map(drop).map_err(|why| no_thread(&why))
    }
}

fn no_thread(why: &dyn std::fmt::Display) -> Error {
    bad_input(format!("cannot start a thread ({why}); see the limits that `ulimit -a` shows"))
}

impl State {
    /// Takes the `--out` folder, if there is one, and changes nothing in it yet. `nested` is for a
    /// command that writes to subfolders.
    pub fn claim_folder(&mut self, nested: bool) -> Result<(), Error> {
        if let (Some(path), None) = (&self.out, &self.folder) {
            self.folder = Some(Folder::open(path, nested, &self.writer)?);
        }
        Ok(())
    }

    pub fn write(&mut self, files: &[(PathBuf, &[u8])]) -> Result<(), Error> {
        let written = self.writer.write_all(files);
        self.writer.notices.drain(..).for_each(|notice| console::tell(&notice));
        written
    }

    pub fn reply(&mut self, reply: Reply) -> Result<Status, Error> {
        self.answered = true;
        let whole = ReplyJson { own: reply.json, circumstances: self.circumstances() };
        let json = || format!("{:#}", serde_json::json!(whole));
        console::print(&if self.as_json { json() } else { reply.text })?;
        Ok(reply.status)
    }

    /// Saves the record and prints its outcome.
    pub fn deliver(&mut self, mut record: Record) -> Result<Status, Error> {
        self.answered = true;
        record.outcome.set_circumstances(self.circumstances());
        let figures_due = self.figures_due();
        let saved = self.folder.as_ref().map_or(Ok(()), |folder| {
            folder.save(&mut record, self.asked.clone(), &mut self.writer, figures_due)
        });
        self.writer.notices.drain(..).for_each(|notice| console::tell(&notice));

        // An answer that took long to find is printed even if the disk is full.
        let outcome = &record.outcome;
        let mut printed = if self.as_json { shareable_json(outcome) } else { text::of(outcome) };
        if let (Some(folder), Some(files)) = (&self.folder, &outcome.manifest.files)
            && !self.as_json
        {
            let names: Vec<&str> = files.iter().map(|file| file.0).chain([RESULT]).collect();
            printed += &format!("\n\nSaved in {}: {}", folder.path().display(), names.join(", "));
        }
        console::print(&printed)?;
        saved.map(|()| outcome.status())
    }

    /// Delivers the command's fallback.
    pub fn give_up(&mut self, reason: &str) -> Result<Status, Error> {
        let Some(fallback) = &self.fallback else { return Err(Error::Undecided(reason.into())) };
        let record = fallback(reason.trim_start_matches("error: "));
        self.claim_folder(false)?;
        self.deliver(record)
    }

    fn circumstances(&self) -> Circumstances {
        let config = self.config.as_ref().map(|path| path.display().to_string());
        Circumstances { config, warnings: console::warnings() }
    }

    /// A report's figures may use what is left of the grace, and no more.
    fn figures_due(&self) -> Instant {
        let now = Instant::now();
        let end = if INTERRUPTED.load(Ordering::Relaxed) { Some(now) } else { self.deadline };
        let latest = now + MOST_FOR_FIGURES;
        end.and_then(|end| end.checked_add(GRACE)).map_or(latest, |end| end.min(latest))
    }
}
