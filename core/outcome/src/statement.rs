//! What `verify` and `check` both state about one question.

use serde::{Deserialize, Serialize, Serializer};

use crate::{
    judgement::Judgement,
    question::Question,
    values::{Exact, Float},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    /// Missing if the run was stopped before it was posed; `delta` is then null.
    #[serde(flatten, serialize_with = "question_or_null")]
    pub question: Option<Question>,
    /// The claim, the model's note and the walls in words, a paragraph to a line.
    #[serde(default)]
    pub claim: String,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// For any verdict of `verify`, and for valid evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walls: Option<Walls>,
    /// For a valid witness, if there was time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leak: Option<Leak>,
    /// The problem's file, if the run is saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

fn question_or_null<S: Serializer>(question: &Option<Question>, to: S) -> Result<S::Ok, S::Error> {
    match question {
        Some(question) => question.serialize(to),
        None => to.collect_map([("delta", None::<Exact>)]),
    }
}

/// The bounds that simulated runs were seen to meet, each as in `x1 <= 10`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Walls {
    pub end_secret_runs: Vec<String>,
    pub restrict_secret_runs: Vec<String>,
    pub stop_decoys: Vec<String>,
    /// If all secret runs end, the steps of the longest simulated one.
    pub longest_secret_run: Option<usize>,
    pub all_secret_runs_end: Option<Grounds>,
    /// The proved bound on their steps.
    pub most_secret_steps: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grounds {
    Proved,
    Seen,
}

/// How a witness loses its decoys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    pub steps: usize,
    pub secret_step: usize,
    pub last_decoy_lost_at: Option<usize>,
    /// The greatest distance of the best decoy, if any stays in the state set.
    pub nearest_decoy: Option<Float>,
    /// The most telling signals of the run and that decoy, with a value for each step. The JSON
    /// leaves them to `simulate`.
    #[serde(skip)]
    pub signals: Vec<(String, Vec<f64>)>,
}
