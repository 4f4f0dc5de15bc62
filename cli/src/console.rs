//! Standard output takes results; standard error takes everything else.

use std::{
    io::{self, ErrorKind, Write},
    sync::{LazyLock, Mutex, PoisonError},
};

use indicatif::{ProgressBar, ProgressStyle};
use opacert_engine::Error;

/// The one line of progress on a terminal. Elsewhere it is hidden.
pub static STATUS_LINE: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}");
    ProgressBar::new_spinner().with_style(style.expect("the template is well formed"))
});

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints a result. A reader that has stopped reading, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Error> {
    STATUS_LINE.finish_and_clear();
    let mut stdout = io::stdout().lock();
    match writeln!(stdout, "{}", text.trim_end()).and_then(|()| stdout.flush()) {
        Err(why) if why.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Input(format!("cannot write to standard output: {why}")))
        }
        _ => Ok(()),
    }
}

/// A line on standard error, above the line of progress.
pub fn log(line: &str) {
    STATUS_LINE.suspend(|| to_stderr(line));
}

pub fn warn(message: &str) {
    diagnostic("warning", message);
    let bare = message.trim_start_matches("warning: ").trim_end();
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(bare.into());
}

/// All warnings that have been given so far.
pub fn warnings() -> Vec<String> {
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// A message that quotes a file comes with its level already in front.
pub fn diagnostic(level: &str, message: &str) {
    if level == "error" {
        STATUS_LINE.finish_and_clear();
    }
    let bare = message.strip_prefix(&format!("{level}: ")).unwrap_or(message);
    log(&format!("{level}: {}", bare.trim_end()));
}

/// Takes no lock of ours, so it is safe in a panic.
pub fn plain_error(message: &str) {
    to_stderr(&format!("\nerror: {message}"));
}

fn to_stderr(line: &str) {
    // There is nowhere to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{line}");
}
