//! The one way out for an answer, whether the command gives it or the clock does.

use std::{
    path::{Path, PathBuf},
    process,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use serde_json::{Map, Value};

use crate::{
    console,
    exit::{self, Failure, Status},
    folder::{self, Folder},
    json, report,
};

/// Set by Ctrl-C and SIGTERM.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// How long a command has, past its deadline or a signal, to give its own answer.
const GRACE: Duration = Duration::from_millis(1200);
/// Figures usually take a fraction of a second, and a verdict should not wait long for them.
const MOST_FOR_FIGURES: Duration = Duration::from_secs(30);

/// What a command has to say.
#[derive(Clone, Debug)]
pub struct Answer {
    pub status: Status,
    pub text: String,
    /// An object. It is printed for `--json`, and saved as `result.json`.
    pub json: Value,
    /// For `--out`: each file's path within the folder, and its text.
    pub files: Vec<(String, String)>,
}

/// Makes the answer of a command that was stopped, from the reason.
pub type Fallback = Box<dyn Fn(&str) -> Answer + Send>;

#[derive(Clone, Default)]
pub struct Outlet(Arc<Mutex<State>>);

/// Whoever holds its lock may write files, and the program does not end meanwhile.
#[derive(Default)]
pub struct State {
    pub as_json: bool,
    pub folder: Option<Folder>,
    pub inputs: Vec<PathBuf>,
    pub fallback: Option<Fallback>,
    answered: bool,
    deadline: Option<Instant>,
}

impl Outlet {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the program soon after the deadline or a signal, whatever it is doing.
    /// Workers end by themselves when it does.
    pub fn guard(&self, deadline: Option<Instant>) -> Result<(), Failure> {
        self.lock().deadline = deadline;
        let (signal, signals) = mpsc::channel();
        let on_signal = move || {
            INTERRUPTED.store(true, Ordering::Relaxed);
            let _ = signal.send(());
        };
        ctrlc::set_handler(on_signal).map_err(|why| Failure::Internal(why.to_string()))?;
        let outlet = self.clone();
        thread::spawn(move || {
            let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
            let _ = signals.recv_timeout(left.unwrap_or(Duration::MAX));
            // A further signal cuts the wait short.
            let _ = signals.recv_timeout(GRACE);
            let mut state = outlet.lock();
            if !state.answered {
                process::exit(exit::code(state.give_up(why_stopped())).into());
            }
        });
        Ok(())
    }
}

/// Why the work was cut short, given that it was.
pub fn why_stopped() -> &'static str {
    if INTERRUPTED.load(Ordering::Relaxed) { "the run was interrupted" } else { "time ran out" }
}

impl State {
    /// Saves the answer's files and prints it.
    pub fn deliver(&mut self, mut answer: Answer) -> Result<Status, Failure> {
        self.answered = true;
        if self.folder.is_some() {
            answer.files.extend(report::pages(&answer, self.time_for_figures()));
        }
        let saved = self.folder.as_ref().map_or(Ok(()), |folder| save(folder, &mut answer));
        // An answer that took long to find is printed even if the disk is full.
        console::print(&if self.as_json { json::pretty(&answer.json) } else { answer.text })?;
        saved.map(|()| answer.status)
    }

    /// A report's figures may use what is left of the grace, and no more.
    fn time_for_figures(&self) -> Duration {
        let now = Instant::now();
        let end = if INTERRUPTED.load(Ordering::Relaxed) { Some(now) } else { self.deadline };
        let left = end.and_then(|end| end.checked_add(GRACE));
        left.map_or(MOST_FOR_FIGURES, |end| {
            end.saturating_duration_since(now).min(MOST_FOR_FIGURES)
        })
    }

    /// Delivers the command's fallback.
    pub fn give_up(&mut self, reason: &str) -> Result<Status, Failure> {
        match self.fallback.take() {
            Some(fallback) => self.deliver(fallback(reason.trim_start_matches("error: "))),
            None => Err(Failure::Undecided(reason.into())),
        }
    }

    /// Writes one file, unless it is one of the run's inputs.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        folder::refuse_input(path, &self.inputs)?;
        folder::write_atomically(path, bytes)
    }
}

fn save(folder: &Folder, answer: &mut Answer) -> Result<(), Failure> {
    folder.clear()?;
    let mut digests = Map::new();
    for (name, text) in &answer.files {
        folder::write_atomically(&folder.path.join(name), text.as_bytes())?;
        digests.insert(name.clone(), folder::digest(text.as_bytes()).into());
    }
    let names: Vec<&str> = digests.keys().map(String::as_str).chain([folder::RESULT]).collect();
    let saved = format!("\n\nSaved in {}: {}", folder.path.display(), names.join(", "));
    answer.json["format"] = folder::RESULT_FORMAT.into();
    answer.json["files"] = digests.into();
    let result = json::pretty(&answer.json);
    folder::write_atomically(&folder.path.join(folder::RESULT), result.as_bytes())?;
    answer.text = answer.text.trim_end().to_owned() + &saved;
    Ok(())
}
