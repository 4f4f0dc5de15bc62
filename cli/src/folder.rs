//! The `--out` folder. It holds one run's files, and a file that is not ours is never lost.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{console, exit::Failure};

pub const RESULT: &str = "result.json";
pub const RESULT_FORMAT: &str = "opacert-result/1";
pub const PROBLEM: &str = "problem.toml";
pub const CERTIFICATE: &str = "certificate.json";
pub const WITNESS: &str = "witness.json";
pub const PROOF: &str = "proof";
pub const UNPROVED: &str = "unproved-candidate.json";
pub const REPORT: &str = "report.html";

/// The result comes last: it is what says that the others are ours.
const NAMES: [&str; 7] = [CERTIFICATE, WITNESS, PROOF, UNPROVED, REPORT, PROBLEM, RESULT];
/// The folders that `bound` makes inside its own.
pub const SUBFOLDERS: [&str; 2] = ["opaque", "leaks"];

pub struct Folder {
    pub path: PathBuf,
    /// Whether this run writes to the subfolders.
    nested: bool,
    /// Keeps a second run out for as long as this one lasts.
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be, and refuses one in which an input would be replaced.
    pub fn open(path: &Path, nested: bool, inputs: &[PathBuf]) -> Result<Self, Failure> {
        let unusable = |why| cannot("use the folder", path, &why);
        fs::create_dir_all(path).map_err(unusable)?;
        tempfile::tempfile_in(path).map_err(unusable)?;
        let lock = File::open(path).map_err(unusable)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::input(format!("another run is writing to {}", path.display())));
        }
        let folder = Self { path: path.to_owned(), nested, _lock: lock };
        for (name, _) in folder.in_the_way() {
            refuse_input(&path.join(name), inputs)?;
        }
        Ok(folder)
    }

    /// Removes what an earlier run wrote. Any other file under one of our names is set aside.
    pub fn clear(&self) -> Result<(), Failure> {
        for (name, ours) in self.in_the_way() {
            let file = self.path.join(&name);
            if ours { fs::remove_file(&file) } else { set_aside(&file) }
                .map_err(|why| cannot("replace", &file, &why))?;
            if let Some((subfolder, _)) = name.split_once('/') {
                // It stays if anything is left in it.
                let _ = fs::remove_dir(self.path.join(subfolder));
            }
        }
        Ok(())
    }

    /// The files that must go, each with whether an earlier run wrote it, just as it is now.
    fn in_the_way(&self) -> Vec<(String, bool)> {
        let earlier = fs::read(self.path.join(RESULT)).ok();
        let earlier: Value =
            earlier.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let is_ours = |name: &str| match earlier["files"][name].as_str() {
            Some(listed) => fs::read(self.path.join(name)).is_ok_and(|now| digest(&now) == listed),
            None => name == RESULT && earlier["format"] == RESULT_FORMAT,
        };
        let inner = SUBFOLDERS.iter().flat_map(|sub| NAMES.map(|name| format!("{sub}/{name}")));
        let inner = inner.filter(|name| self.nested || is_ours(name));
        let present = |name: &String| self.path.join(name).symlink_metadata().is_ok();
        let names = inner.chain(NAMES.map(String::from)).filter(present);
        names.map(|name| (name.clone(), is_ours(&name))).collect()
    }
}

/// A file's SHA-256, as `result.json` lists it.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Refuses to write over a file that the run reads, by whatever path or link it was reached.
pub fn refuse_input(output: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    match identity(output) {
        Some(file) if inputs.iter().any(|input| identity(input) == Some(file)) => {
            Err(Failure::input(format!(
                "{} is an input of this run, and would be overwritten; write somewhere else",
                output.display()
            )))
        }
        _ => Ok(()),
    }
}

/// The file is complete or absent, whenever the program ends.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || {
        // A device such as /dev/stdout cannot be replaced, only written to.
        if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
            return fs::write(path, bytes);
        }
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut file = builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|why| cannot("write", path, &why))
}

fn set_aside(file: &Path) -> io::Result<()> {
    let mut names = (1..).map(|count| file.with_added_extension(format!("kept-{count}")));
    let free = names.find(|name| name.symlink_metadata().is_err()).expect("the names never end");
    fs::rename(file, &free)?;
    console::warn(&format!(
        "{} is not as an earlier run left it, so it was kept as {}",
        file.display(),
        free.display()
    ));
    Ok(())
}

fn cannot(verb: &str, path: &Path, why: &io::Error) -> Failure {
    Failure::input(format!("cannot {verb} {}: {why}", path.display()))
}
