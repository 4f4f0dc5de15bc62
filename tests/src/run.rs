//! One run of the program, and assertions that show all its output when they fail.

use std::{
    fmt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;

use crate::build_folder;

/// The repository's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests lie in the repository")
}

pub fn program() -> PathBuf {
    let program = build_folder().join("opacert");
    assert!(program.exists(), "{} is not built; scripts/test.sh builds it", program.display());
    program
}

/// The program with these arguments, set to run in the repository's root.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(program());
    command.args(arguments).current_dir(root()).env_remove("OPACERT_PLUGIN_PATH");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs the program in the repository's root.
pub fn opacert(arguments: &[&str]) -> Run {
    Run::of(&mut command(arguments))
}

#[must_use = "a run that is not looked at tests nothing"]
pub struct Run {
    command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::new(format!("{command:?}"), command.output().expect("the program starts"))
    }

    /// For a process that the test started itself.
    pub fn new(command: String, output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        Self { command, code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert!(self.code == Some(code), "expected exit code {code}\n{self}");
        self
    }

    /// Standard output holds these words, however its lines are broken.
    #[track_caller]
    pub fn prints(&self, words: &str) -> &Self {
        assert!(holds(&self.stdout, words), "expected on standard output: {words}\n{self}");
        self
    }

    /// Standard error holds these words.
    #[track_caller]
    pub fn logs(&self, words: &str) -> &Self {
        assert!(holds(&self.stderr, words), "expected on standard error: {words}\n{self}");
        self
    }

    /// It was refused as bad input, for this reason, and gave no result.
    #[track_caller]
    pub fn is_refused(&self, reason: &str) -> &Self {
        assert!(self.stdout.is_empty(), "expected no result\n{self}");
        self.exits(2).logs(reason)
    }

    /// Standard output, which must be one JSON object and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(object @ Value::Object(_)) => object,
            _ => panic!("expected one JSON object\n{self}"),
        }
    }
}

fn holds(text: &str, words: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    squeezed(text).contains(&squeezed(words))
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(formatter, "{command}\nexit code {code:?}\n-- stdout\n{stdout}-- stderr\n{stderr}")
    }
}
