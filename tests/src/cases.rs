//! The known answers of `examples/cases/expected.toml`.

use std::fs;

use toml::{Table, Value};

use crate::case;

pub struct Case {
    pub name: String,
    /// Brackets the δ at which the verdict turns.
    pub threshold: Option<[f64; 2]>,
    pub runs: Vec<Expected>,
    /// Invalid evidence files, each with an obligation that `check` must name.
    pub rejected: Vec<(String, String)>,
}

pub struct Expected {
    /// As typed after `--delta`.
    pub delta: String,
    pub opaque: bool,
    /// The file that proves it.
    pub evidence: String,
}

impl Case {
    pub fn file(&self, name: &str) -> String {
        case(&format!("{}/{name}", self.name))
    }

    pub fn problem(&self) -> String {
        self.file("problem.toml")
    }
}

pub fn cases() -> Vec<Case> {
    let text = fs::read_to_string(case("expected.toml")).expect("the file exists");
    let all: Table = text.parse().expect("it is TOML");
    all.into_iter().map(|(name, entry)| read_case(name, &entry)).collect()
}

fn read_case(name: String, entry: &Value) -> Case {
    let text = |value: &Value| value.as_str().expect("text").to_owned();
    let number = |value: &Value| value.to_string().parse().expect("a number");
    let runs = entry["runs"].as_array().expect("a list of runs").iter().map(|run| Expected {
        delta: run["delta"].to_string(),
        opaque: text(&run["verdict"]) == "opaque",
        evidence: text(&run["evidence"]),
    });
    let rejected = entry.get("rejected").and_then(Value::as_table).into_iter().flatten();
    Case {
        name,
        threshold: entry.get("threshold").map(|ends| [number(&ends[0]), number(&ends[1])]),
        runs: runs.collect(),
        rejected: rejected.map(|(stem, why)| (format!("{stem}.json"), text(why))).collect(),
    }
}
