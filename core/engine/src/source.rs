//! The text of a file, with the name by which messages call it.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use opacert_model::{Named, Rational};

use crate::Error;

/// Proofs are written by a program, and may be far longer than any problem or evidence.
const MOST_PROOF_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// A problem's networks are looked for beside it.
    pub path: PathBuf,
    pub text: String,
    /// For a problem, the numbers that take the place of its constants or of those of its `[model]`.
    pub values: Vec<Named<Rational>>,
}

impl Source {
    /// A text that need not be on disk.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), values: Vec::new() }
    }

    /// The same problem with these values too. Of two for one name, the later counts.
    #[must_use]
    pub fn with_values(mut self, values: &[Named<Rational>]) -> Self {
        for value in values {
            self.values.retain(|earlier| earlier.name != value.name);
            self.values.push(value.clone());
        }
        self
    }

    /// Reads a problem whose networks lie in the working folder.
    pub fn read_standard_input() -> Result<Self, Error> {
        let name = Path::new("<stdin>");
        let text = opacert_files::read_stream(io::stdin()).map_err(|why| unreadable(name, why))?;
        Ok(Self::new(name, text))
    }

    /// Reads a problem, evidence or config file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = opacert_files::read_text(path).map_err(|why| unreadable(path, why))?;
        Ok(Self::new(path, text))
    }

    pub fn read_proof(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let length = File::open(path)
            .and_then(|file| file.take(MOST_PROOF_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|why| unreadable(path, format!("cannot read the file: {why}")))?;
        if length as u64 > MOST_PROOF_BYTES {
            return Err(unreadable(path, "the file is too large: a proof may have 1 GiB"));
        }
        Ok(Self::new(path, opacert_files::decode(&bytes)))
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The message, with the line of this text that it is about.
    pub(crate) fn quote(&self, error: &opacert_files::Error) -> String {
        error.render(&self.name(), &self.text)
    }

    pub(crate) fn refuse(&self, error: &opacert_files::Error) -> Error {
        Error::Input(self.quote(error))
    }
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {why}", path.display()))
}
