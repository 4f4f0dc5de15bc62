//! A plugin that has been found.

use std::path::{Path, PathBuf};

use opacert_abi::wire::Description;
use opacert_abi::{Info, Kind};

use crate::source::Source;

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub kind: Kind,
    pub info: Info,
    /// For a solver plugin, the solver that does the work.
    pub underlying: Option<String>,
    /// `None` if it is built in.
    pub library: Option<PathBuf>,
}

impl Found {
    pub(crate) fn new(description: &Description, source: &Source) -> Self {
        let Description { kind, info, underlying } = description.clone();
        Self { kind, info, underlying, library: source.path().map(Path::to_owned) }
    }

    /// The library's path, or "built in".
    pub fn origin(&self) -> String {
        self.library.as_ref().map_or("built in".into(), |path| path.display().to_string())
    }

    /// Whether a library holds this very built-in plugin, as with HiGHS.
    pub(crate) fn is_built_in_twin_of(&self, other: &Found) -> bool {
        self.library.is_none()
            && other.library.is_some()
            && (self.kind, &self.info, &self.underlying)
                == (other.kind, &other.info, &other.underlying)
    }
}
