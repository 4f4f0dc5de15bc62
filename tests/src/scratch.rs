//! A temporary working folder.

use std::{fs, path::PathBuf};

use tempfile::TempDir;

use crate::{Run, command};

pub struct Scratch(TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }
}

impl Scratch {
    /// A new folder that holds these files, each given by its name and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::default();
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("it lies in the folder")).expect("a folder");
        fs::write(path, contents).expect("a file");
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|why| panic!("{name}: {why}"))
    }

    /// The names in a folder within it, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).expect("the folder exists").flatten();
        let mut names: Vec<_> =
            entries.map(|file| file.file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// [`Self::opacert`] for arguments that hold no space.
    pub fn line(&self, arguments: &str) -> Run {
        self.opacert(&arguments.split(' ').collect::<Vec<_>>())
    }

    /// Runs the program in this folder.
    pub fn opacert(&self, arguments: &[&str]) -> Run {
        Run::of(command(arguments).current_dir(self.0.path()))
    }
}
