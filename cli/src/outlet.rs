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

use serde_json::{Map, Value};

use crate::{
    console,
    exit::{self, Failure, Status},
    folder::{self, Folder},
    json, overwrite, privacy, report,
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
    pub force: bool,
    pub config: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    /// Digests of the question as it was `given` and as it was `solved`, once they are known.
    pub asked: Value,
    /// Only the commands that prove something have one.
    pub fallback: Option<Fallback>,
    folder: Option<Folder>,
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
        ctrlc::set_handler(on_signal).map_err(|why| no_thread(&why))?;
        let outlet = self.clone();
        let watch = move || {
            let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
            let _ = signals.recv_timeout(left.unwrap_or(Duration::MAX));
            // A further signal cuts the wait short.
            let _ = signals.recv_timeout(GRACE);
            let mut state = outlet.lock();
            if !state.answered {
                process::exit(exit::code(state.give_up(why_stopped())).into());
            }
        };
        thread::Builder::new().spawn(watch).map(drop).map_err(|why| no_thread(&why))
    }
}

fn no_thread(why: &dyn std::fmt::Display) -> Failure {
    Failure::input(format!("cannot start a thread ({why}); see the limits that `ulimit -a` shows"))
}

/// Why the work was cut short, given that it was.
pub fn why_stopped() -> &'static str {
    if INTERRUPTED.load(Ordering::Relaxed) { "the run was interrupted" } else { "time ran out" }
}

impl State {
    /// Takes the `--out` folder, if there is one, and changes nothing in it yet. `nested` is for a
    /// command that writes to subfolders.
    pub fn claim_folder(&mut self, nested: bool) -> Result<(), Failure> {
        if let (Some(path), None) = (&self.out, &self.folder) {
            self.folder = Some(Folder::open(path, nested, &self.inputs)?);
        }
        Ok(())
    }

    /// Saves the answer's files and prints it.
    pub fn deliver(&mut self, mut answer: Answer) -> Result<Status, Failure> {
        self.answered = true;
        let mut saved = Ok(());
        if self.fallback.take().is_some() {
            if let Some(config) = &self.config {
                answer.text += &format!("\n\nConfig file: {}", config.display());
            }
            json::conclude(&mut answer.json, self.config.as_deref());
            saved = self.folder.as_ref().map_or(Ok(()), |folder| self.save(folder, &mut answer));
        } else {
            json::merge(&mut answer.json, json::circumstances(self.config.as_deref()));
        }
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
        let Some(fallback) = &self.fallback else { return Err(Failure::Undecided(reason.into())) };
        let answer = fallback(reason.trim_start_matches("error: "));
        self.claim_folder(false)?;
        self.deliver(answer)
    }

    /// Writes files, or none if one of them is an input of the run.
    pub fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<(), Failure> {
        files.iter().try_for_each(|(path, _)| overwrite::refuse_input(path, &self.inputs))?;
        files.iter().try_for_each(|(path, bytes)| overwrite::write(path, bytes, self.force))
    }

    fn save(&self, folder: &Folder, answer: &mut Answer) -> Result<(), Failure> {
        let place = folder.path.display();
        answer.json["asked"] = self.asked.clone();
        if answer.status == Status::Unknown && !self.force && folder.knows_better(&answer.json) {
            console::warn(&format!(
                "this run is not saved: {place} keeps what an earlier one proved of the same question"
            ));
            json::conclude(&mut answer.json, self.config.as_deref());
            return Ok(());
        }
        folder.make_room(&answer.files, self.force)?;
        // Making room may have added a warning.
        json::conclude(&mut answer.json, self.config.as_deref());
        let mut digests = Map::new();
        let mut write = |(name, text): &(String, String)| {
            digests.insert(name.clone(), folder::digest(text.as_bytes()).into());
            overwrite::write(&folder.path.join(name), text.as_bytes(), self.force)
        };
        // The evidence is safe before any figure is drawn.
        answer.files.iter().try_for_each(&mut write)?;
        let printed = privacy::without_folders(&answer.text);
        report::pages(answer, &printed, self.time_for_figures()).iter().try_for_each(write)?;

        let names: Vec<&str> = digests.keys().map(String::as_str).chain([folder::RESULT]).collect();
        let saved = format!("\n\nSaved in {place}: {}", names.join(", "));
        answer.json["format"] = folder::RESULT_FORMAT.into();
        answer.json["files"] = digests.into();
        let result = json::pretty(&answer.json);
        overwrite::write(&folder.path.join(folder::RESULT), result.as_bytes(), self.force)?;
        answer.text = answer.text.trim_end().to_owned() + &saved;
        Ok(())
    }
}
