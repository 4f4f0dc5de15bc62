//! The one folder from which a network's files are read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use opacert_files::limits::FILE_BYTES;

pub(super) struct Folder(PathBuf);

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        // The parent of a bare file name is the empty path.
        Ok(Self(Path::new(".").join(path).canonicalize()?))
    }

    /// Some of a file's bytes: `length` of them if it has that many, or else all from `offset`.
    pub fn read(&self, name: &str, offset: u64, length: Option<u64>) -> Result<Vec<u8>> {
        let path = self.0.join(name).canonicalize()?;
        let is_inside = path.parent() == Some(&self.0);
        ensure!(is_inside, "it lies outside the folder, or links to a file that does");
        let (facts, limit) = (path.metadata()?, FILE_BYTES as u64);
        ensure!(facts.is_file(), "it is not a plain file");
        ensure!(facts.len() <= limit, "it is too large: the limit is {} MiB", limit >> 20);
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        file.take(length.unwrap_or(facts.len())).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
