//! The files of an output folder, and what its `result.json` says of them.

use serde::{Deserialize, Serialize};

use crate::values::ByName;

pub const RESULT: &str = "result.json";
pub const PROBLEM: &str = "problem.toml";
pub const CERTIFICATE: &str = "certificate.json";
pub const WITNESS: &str = "witness.json";
pub const PROOF: &str = "proof";
pub const UNPROVED: &str = "unproved-candidate.json";
pub const REPORT: &str = "report.html";

/// The folders that `bound` makes inside its own, one for each end.
pub const OPAQUE: &str = "opaque";
pub const LEAKS: &str = "leaks";

/// What `sweep` writes. Each point has a folder of `bound` inside the last.
pub const SWEEP_TABLE: &str = "sweep.csv";
pub const SWEEP_FIGURE: &str = "sweep.svg";
pub const POINTS: &str = "points";

pub const FORMAT: &str = "opacert-result/1";

/// The keys that saving adds. It can be read alone from the result of any command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<Asked>,
    /// [`FORMAT`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The SHA-256 of each other file, by its path in the folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<ByName<String>>,
}

/// Digests of the command and its question, as far as the run got to know it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// Of the problem file and δ.
    pub given: Option<String>,
    /// Of the problem as solved.
    pub solved: Option<String>,
}

impl Asked {
    /// Whether an earlier run was asked the same.
    pub fn repeats(&self, earlier: &Self) -> bool {
        match self.solved {
            Some(_) => self.solved == earlier.solved,
            None => self.given.is_some() && self.given == earlier.given,
        }
    }
}
