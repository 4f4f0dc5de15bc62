//! The one folder from which a network's files are read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use opacert_files::limits::FILE_BYTES;

use crate::{Error, Result, refuse};

pub(super) struct Folder(PathBuf);

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        // The parent of a bare file name is the empty path.
        Path::new(".").join(path).canonicalize().map(Self).map_err(|why| Error(why.to_string()))
    }

    /// Some of a file's bytes: `length` of them if it has that many, or else all from `offset`.
    pub fn read(&self, name: &str, offset: u64, length: Option<u64>) -> Result<Vec<u8>> {
        let failed = |why: io::Error| Error(why.to_string());
        let path = self.0.join(name).canonicalize().map_err(failed)?;
        if path.parent() != Some(&self.0) {
            return refuse("it lies outside the folder, or links to a file that does");
        }
        let facts = path.metadata().map_err(failed)?;
        if !facts.is_file() {
            return refuse("it is not a plain file");
        }
        if facts.len() > FILE_BYTES as u64 {
            return refuse(format!("it is too large: the limit is {} MiB", FILE_BYTES >> 20));
        }
        let mut file = File::open(path).map_err(failed)?;
        file.seek(SeekFrom::Start(offset)).map_err(failed)?;
        let mut bytes = Vec::new();
        file.take(length.unwrap_or(facts.len())).read_to_end(&mut bytes).map_err(failed)?;
        Ok(bytes)
    }
}
