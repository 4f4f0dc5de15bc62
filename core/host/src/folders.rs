//! The folders from which native code may be loaded. The working folder is never one by default.

use std::{
    env::{self, consts::DLL_EXTENSION},
    fs, io,
    path::{Path, PathBuf},
};

const PATH_VARIABLE: &str = "OPACERT_PLUGIN_PATH";
const OWN_PREFIX: &str = "libopacert_";

/// The default is no folder at all, which leaves the built-in plugins.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    /// The program's own folder. It may be shared with other software, so only `libopacert_*` is loaded.
    pub beside_program: Option<PathBuf>,
    /// `plugins/` of an unpacked archive.
    pub archive: Option<PathBuf>,
    /// From `--plugin-dir`. Each must exist.
    pub given: Vec<PathBuf>,
    /// From `OPACERT_PLUGIN_PATH`. As with `PATH`, one that does not exist is passed over.
    pub from_environment: Vec<PathBuf>,
}

pub(crate) struct LibraryFile {
    /// Canonical, so that one file reached by two paths is loaded once.
    pub path: PathBuf,
    /// The NAME of a file called `libopacert_KIND_NAME`.
    pub named: Option<String>,
    /// Whether it lies in the install's own folder.
    pub installed: bool,
}

impl Folders {
    /// The install's own folder, the given ones, and those of `OPACERT_PLUGIN_PATH`.
    pub fn standard(given: &[PathBuf]) -> Self {
        let beside_program =
            env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        let archive = beside_program
            .as_ref()
            .filter(|bin| bin.ends_with("bin"))
            .map(|bin| bin.with_file_name("plugins"));
        let listed = env::var_os(PATH_VARIABLE).unwrap_or_default();
        let from_environment =
            env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty()).collect();
        Self { beside_program, archive, given: given.to_vec(), from_environment }
    }

    pub(crate) fn libraries(&self) -> Result<Vec<LibraryFile>, crate::Error> {
        let mut files = Vec::new();
        for (folder, prefix) in [(&self.beside_program, OWN_PREFIX), (&self.archive, "")] {
            files.extend(
                folder.iter().flat_map(|folder| scan(folder, prefix, true).unwrap_or_default()),
            );
        }
        for folder in &self.given {
            let refuse = |why: io::Error| crate::Error::Folder {
                folder: folder.clone(),
                reason: why.to_string(),
            };
            files.extend(scan(folder, "", false).map_err(refuse)?);
        }
        files.extend(
            self.from_environment
                .iter()
                .flat_map(|folder| scan(folder, "", false).unwrap_or_default()),
        );
        let mut seen = std::collections::HashSet::new();
        files.retain(|file| seen.insert(file.path.clone()));
        Ok(files)
    }
}

fn scan(folder: &Path, prefix: &str, installed: bool) -> io::Result<Vec<LibraryFile>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder.canonicalize()?)? {
        let path = entry?.path();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if path.extension().is_some_and(|extension| extension == DLL_EXTENSION)
            && stem.starts_with(prefix)
        {
            let named = plugin_named_by(&stem);
            // A broken link keeps its own path, and is reported when it fails to load.
            files.push(LibraryFile { path: path.canonicalize().unwrap_or(path), named, installed });
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn plugin_named_by(stem: &str) -> Option<String> {
    let (kind, name) = stem.strip_prefix(OWN_PREFIX)?.split_once('_')?;
    ["dynamics", "learner", "pwl", "solver"].contains(&kind).then(|| name.to_owned())
}
