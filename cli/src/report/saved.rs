//! What an `--out` folder holds, read back.

use opacert_engine::Lifespan;
use opacert_files::{parse_problem, read_evidence};
use opacert_model::{Evidence, Problem};
use opacert_report::{Bracket, Round};
use serde_json::Value;

use crate::folder;

/// What is missing or unreadable is left out.
#[derive(Clone)]
pub struct Saved {
    pub result: Value,
    /// Each with its file's text.
    pub problem: Option<(Problem, String)>,
    pub evidence: Option<(Evidence, String)>,
}

impl Saved {
    /// `file` gives a file's text by its name.
    pub fn read(file: impl Fn(&str) -> Option<String>) -> Self {
        let result = file(folder::RESULT).and_then(|text| text.parse().ok()).unwrap_or_default();
        let problem =
            file(folder::PROBLEM).and_then(|text| Some((parse_problem(&text).ok()?, text)));
        let evidence = problem.as_ref().and_then(|(problem, _)| {
            let text = [folder::CERTIFICATE, folder::WITNESS, folder::UNPROVED]
                .into_iter()
                .find_map(&file)?;
            Some((read_evidence(&text, problem).ok()?, text))
        });
        Self { result, problem, evidence }
    }

    /// Such as `opaque` or `invalid`.
    pub fn word(&self) -> &str {
        self.result["verdict"].as_str().or(self.result["result"].as_str()).unwrap_or_default()
    }

    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.result["warnings"].as_array().into_iter().flatten();
        warnings.filter_map(Value::as_str).map(String::from).collect()
    }

    /// Without its walls.
    pub fn lifespan(&self) -> Option<Lifespan> {
        let steps = |key: &str| self.result["walls"][key].as_u64().map(|steps| steps as usize);
        let (longest_found, proved_most) =
            (steps("longest_secret_run")?, steps("most_secret_steps"));
        Some(Lifespan { longest_found, proved_most, walls: Default::default() })
    }

    pub fn rounds(&self) -> Vec<Round> {
        let round = |entry: &Value| Round {
            searcher: entry["searcher"].as_str().unwrap_or_default().into(),
            seconds: entry["seconds"].as_f64().unwrap_or_default(),
            loss: entry["loss"].as_f64(),
            violation: entry["violation"].as_f64(),
            note: entry["note"].as_str().unwrap_or_default().into(),
        };
        self.result["search"].as_array().into_iter().flatten().map(round).collect()
    }

    pub fn bracket(&self) -> Option<Bracket> {
        let trial = |attempt: &Value| {
            let opaque = attempt["verdict"] == "opaque";
            let settled = opaque || attempt["verdict"] == "not-opaque";
            Some((attempt["delta"].as_f64()?, settled.then_some(opaque)))
        };
        Some(Bracket {
            always_leaks: self.result["always_leaks"].as_bool()?,
            leaks_at: self.result["leaks_at"].as_f64(),
            opaque_at: self.result["opaque_at"].as_f64(),
            trials: self.result["attempts"].as_array()?.iter().filter_map(trial).collect(),
        })
    }
}
