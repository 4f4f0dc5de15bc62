//! What an output folder holds, read back.

use opacert_files::{parse_problem, read_evidence};
use opacert_model::{Evidence, Problem};
use opacert_outcome::{Outcome, folder};

/// What is missing or unreadable is left out.
#[derive(Clone, Debug)]
pub struct SavedRun {
    pub outcome: Option<Outcome>,
    /// Each with its file's text.
    pub problem: Option<(Problem, String)>,
    pub evidence: Option<(Evidence, String)>,
}

impl SavedRun {
    /// `file` gives a file's text by its name.
    pub fn read(file: impl Fn(&str) -> Option<String>) -> Self {
        let outcome = file(folder::RESULT).and_then(|text| Outcome::from_json(&text).ok());
        let problem =
            file(folder::PROBLEM).and_then(|text| Some((parse_problem(&text).ok()?, text)));
        let evidence = problem.as_ref().and_then(|(problem, _)| {
            let names = [folder::CERTIFICATE, folder::WITNESS, folder::UNPROVED];
            let text = names.into_iter().find_map(&file)?;
            Some((read_evidence(&text, problem).ok()?, text))
        });
        Self { outcome, problem, evidence }
    }
}
