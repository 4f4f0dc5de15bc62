//! The one rule for writing files: what is in the way is kept under another name, unless `--force`
//! is given, and an input of the run is never touched.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use crate::{console, exit::Failure};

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

/// The file is complete or absent, whenever the program ends. A link is followed.
pub fn write(path: &Path, bytes: &[u8], force: bool) -> Result<(), Failure> {
    let write = || {
        let path = match (fs::metadata(path), fs::canonicalize(path)) {
            (Err(_), _) => path.to_owned(),
            (Ok(file), Ok(target)) if file.is_file() && path.is_symlink() => target,
            (Ok(file), Ok(_)) if file.is_file() => path.to_owned(),
            // A device such as /dev/stdout cannot be replaced, only written to.
            _ => return fs::write(path, bytes),
        };
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut file = builder.permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        let loses_nothing = || fs::read(&path).is_ok_and(|old| old.is_empty() || old == bytes);
        if exists(&path) && !force && !loses_nothing() {
            set_aside(&path)?;
        }
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|why| cannot("write", path, &why))
}

pub fn set_aside(file: &Path) -> io::Result<()> {
    let kept = first_free(|suffix| file.with_added_extension(suffix));
    fs::rename(file, &kept)?;
    console::warn(&format!("{} was in the way, and is kept as {}", file.display(), kept.display()));
    Ok(())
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

pub fn cannot(verb: &str, path: &Path, why: &io::Error) -> Failure {
    Failure::input(format!("cannot {verb} {}: {why}", path.display()))
}
