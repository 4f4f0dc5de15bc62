//! The one rule for writing files: what is in the way is kept under another name, and an input of
//! the run is never touched.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use crate::Error;

#[derive(Debug, Default)]
pub struct Writer {
    /// Replaces what is in the way, and keeps no copy.
    pub force: bool,
    /// The files that the run reads.
    pub inputs: Vec<PathBuf>,
    /// For the caller to take out and show, also after an error.
    pub notices: Vec<Notice>,
}

/// What was done so that nothing is lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Warning(String),
    Remark(String),
}

impl Writer {
    /// Writes the files, or none if one of them is an input. One may be too large for the memory.
    pub fn write_all(&mut self, files: Vec<(PathBuf, impl Read)>) -> Result<(), Error> {
        files.iter().try_for_each(|(path, _)| self.refuse_input(path))?;
        files.into_iter().try_for_each(|(path, content)| self.write(&path, content))
    }

    /// By whatever path or link the input was reached.
    pub(super) fn refuse_input(&self, output: &Path) -> Result<(), Error> {
        let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        match identity(output) {
            Some(file) if self.inputs.iter().any(|input| identity(input) == Some(file)) => {
                Err(Error::Input(format!(
                    "{} is an input of this run, and would be overwritten; write somewhere else",
                    output.display()
                )))
            }
            _ => Ok(()),
        }
    }

    /// The file is complete or absent, whenever the program ends. A link is followed.
    pub(super) fn write(&mut self, path: &Path, mut content: impl Read) -> Result<(), Error> {
        let mut write = || {
            let path = match (fs::metadata(path), fs::canonicalize(path)) {
                (Err(_), _) => path.to_owned(),
                (Ok(file), Ok(target)) if file.is_file() && path.is_symlink() => target,
                (Ok(file), Ok(_)) if file.is_file() => path.to_owned(),
                // A device such as /dev/stdout cannot be replaced, only written to.
                _ => return io::copy(&mut content, &mut File::create(path)?).map(drop),
            };
            let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            let mut builder = tempfile::Builder::new();
            let mut file =
                builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
            io::copy(&mut content, &mut file)?;
            if exists(&path) && !self.force && !loses_nothing(&path, file.path()).unwrap_or(false) {
                self.set_aside(&path)?;
            }
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        write().map_err(|why| cannot("write", path, &why))
    }

    pub(super) fn set_aside(&mut self, file: &Path) -> io::Result<()> {
        let kept = first_free(|suffix| file.with_added_extension(suffix));
        fs::rename(file, &kept)?;
        let notice =
            format!("{} was in the way, and is kept as {}", file.display(), kept.display());
        self.notices.push(Notice::Warning(notice));
        Ok(())
    }
}

/// Whether the old file is empty, or the same as the new one.
fn loses_nothing(old: &Path, new: &Path) -> io::Result<bool> {
    let digest = |path| {
        let mut digest = Sha256::new();
        io::copy(&mut File::open(path)?, &mut digest).map(|_| digest.finalize())
    };
    let length = old.metadata()?.len();
    Ok(length == 0 || length == new.metadata()?.len() && digest(old)? == digest(new)?)
}

/// The first unused path that `named` makes of `kept-1`, `kept-2` and so on.
pub fn first_free(named: impl Fn(String) -> PathBuf) -> PathBuf {
    let mut paths = (1..).map(|count| named(format!("kept-{count}")));
    paths.find(|path| !exists(path)).expect("the names never end")
}

/// True of a broken link too.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn cannot(verb: &str, path: &Path, why: &io::Error) -> Error {
    Error::Input(format!("cannot {verb} {}: {why}", path.display()))
}
