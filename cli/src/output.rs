//! The one way out for an answer, whether the command gives it or the clock does.

use std::{
    io::Read,
    path::{Path, PathBuf},
    process,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use opacert_engine::{
    Stop,
    output::{Folder, Notice, Writer, shareable_json},
    record::{Record, by_name, why_stopped},
};
use opacert_model::{Named, Rational};
use opacert_outcome::{
    Circumstances,
    folder::{Asked, RESULT},
};
use serde_json::{Map, Value, json};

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
    /// An object, for `--json`; or null, if the text is JSON already.
    pub json: Value,
}

/// Makes the record of a command that was stopped, from the values that were set and the reason.
pub type Fallback = Box<dyn Fn(&[Named<Rational>], &str) -> Record + Send>;

/// Whoever holds its lock may write files, and the program does not end meanwhile.
#[derive(Default)]
pub struct Output {
    pub as_json: bool,
    pub config: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub writer: Writer,
    pub asked: Asked,
    /// Those of `--set`.
    pub values: Vec<Named<Rational>>,
    /// Only the commands that prove something have one.
    pub fallback: Option<Fallback>,
    pub deadline: Option<Instant>,
    /// Why a part of the answer could not be saved. The run ends with it, after the answer.
    unsaved: Option<Error>,
    folder: Option<Folder>,
    answered: bool,
}

/// Ends the program soon after the deadline or a signal, whatever it is doing.
/// Workers end by themselves when it does.
pub fn guard(output: Arc<Mutex<Output>>, stop: Stop<'static>) -> Result<(), Error> {
    let (signal, signals) = mpsc::channel();
    let on_signal = move || {
        INTERRUPTED.store(true, Ordering::Relaxed);
        let _ = signal.send(());
    };
    ctrlc::set_handler(on_signal).map_err(|why| no_thread(&why))?;
    let watch = move || {
        let _ = signals.recv_timeout(stop.time_left().unwrap_or(Duration::MAX));
        // A further signal cuts the wait short.
        let _ = signals.recv_timeout(GRACE);
        let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
        if !output.answered {
            process::exit(exit::code(output.give_up(why_stopped(stop))).into());
        }
    };
    thread::Builder::new().spawn(watch).map(drop).map_err(|why| no_thread(&why))
}

fn no_thread(why: &dyn std::fmt::Display) -> Error {
    bad_input(format!("cannot start a thread ({why}); see the limits that `ulimit -a` shows"))
}

impl Output {
    /// Marks a file as an input of the run, which will then refuse to overwrite it.
    pub fn protect(&mut self, path: &Path) {
        if !self.writer.inputs.iter().any(|known| known == path) {
            self.writer.inputs.push(path.to_owned());
        }
    }

    /// Takes the `--out` folder, if there is one, and changes nothing in it yet. Call it once all
    /// inputs have been read and accepted. `nested` is for a command that writes to subfolders.
    pub fn claim_folder(&mut self, nested: bool) -> Result<(), Error> {
        if let (Some(path), None) = (&self.out, &self.folder) {
            self.folder = Some(Folder::open(path, nested, &self.writer)?);
        }
        Ok(())
    }

    /// Writes files, or none if one of them is an input of the run.
    pub fn write(&mut self, files: Vec<(PathBuf, impl Read)>) -> Result<(), Error> {
        let written = self.writer.write_all(files);
        self.tell_notices();
        written
    }

    /// Notes that the command gives its own answer, and returns the keys that end every JSON object.
    pub fn conclude(&mut self) -> Map<String, Value> {
        self.answered = true;
        let shared = json!(self.circumstances()).as_object().cloned().unwrap_or_default();
        [("values".into(), json!(by_name(&self.values)))].into_iter().chain(shared).collect()
    }

    pub fn reply(&mut self, reply: Reply) -> Result<Status, Error> {
        let shared = self.conclude();
        match reply.json {
            Value::Object(own) if self.as_json => {
                console::print(&format!("{:#}", Value::from_iter(own.into_iter().chain(shared))))?
            }
            _ => console::print(&reply.text)?,
        }
        Ok(reply.status)
    }

    /// Saves the record and prints its outcome.
    pub fn deliver(&mut self, mut record: Record) -> Result<Status, Error> {
        self.answered = true;
        record.outcome.set_circumstances(self.circumstances());
        let figures_due = self.figures_due();
        let saved = self.folder.as_ref().map_or(Ok(()), |folder| {
            folder.save(&mut record, self.asked.clone(), &mut self.writer, Some(figures_due))
        });
        self.tell_notices();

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
        self.unsaved.take().map_or(saved, Err).map(|()| outcome.status())
    }

    /// Saves a part of the answer in a folder of its own, inside the `--out` folder and with no pages.
    pub fn save_part(&mut self, inner: &str, mut record: Record, asked: Asked) {
        let Some(top) = &self.folder else { return };
        let saved = Folder::open(&top.path().join(inner), true, &self.writer)
            .and_then(|folder| folder.save(&mut record, asked, &mut self.writer, None));
        self.unsaved = self.unsaved.take().or(saved.err());
        self.tell_notices();
    }

    /// Delivers the command's fallback.
    pub fn give_up(&mut self, reason: &str) -> Result<Status, Error> {
        let Some(fallback) = &self.fallback else { return Err(Error::Undecided(reason.into())) };
        let record = fallback(&self.values, reason.trim_start_matches("error: "));
        self.claim_folder(false)?;
        self.deliver(record)
    }

    fn tell_notices(&mut self) {
        self.writer.notices.drain(..).for_each(|notice| match notice {
            Notice::Warning(warning) => console::warn(&warning),
            Notice::Remark(remark) => console::log(&remark),
        });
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
