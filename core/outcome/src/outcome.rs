//! The whole result of a run, and each command's part of it.

use serde::{Deserialize, Serialize};

use crate::{
    folder::{LEAKS, Manifest, OPAQUE},
    question::Question,
    repair::{Ranking, Repair},
    statement::Statement,
    sweep::Sweep,
    values::{ByName, Exact, Float, display_as_in_json},
    verdict::Verdict,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub answer: Answer,
    /// The numbers that took the place of the file's.
    #[serde(default)]
    pub values: ByName<Exact>,
    /// Why there is no verdict, or why a bracket is wider than was asked for.
    pub reason: Option<String>,
    /// Whether the run was stopped before it had anything to tell but the reason.
    #[serde(default)]
    pub stopped_early: bool,
    /// The step that is most likely to help, after any verdict that a bracket had to withhold.
    #[serde(default)]
    pub advice: Vec<String>,
    /// The whole run's time.
    #[serde(default)]
    pub seconds: Float,
    /// The release that ran.
    #[serde(default)]
    pub version: String,
    #[serde(flatten)]
    pub circumstances: Circumstances,
    #[serde(flatten)]
    pub manifest: Manifest,
}

/// Each is known by its first key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Answer {
    Verify(Box<Verification>),
    Check(Box<Check>),
    Bound(Box<Bracket>),
    Sweep(Box<Sweep>),
    Rank(Box<Ranking>),
}

/// Every command's JSON has these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Circumstances {
    /// The config file that was read.
    pub config: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub statement: Statement,
    /// Whose certificate was proved.
    pub learner: Option<String>,
    /// For `unknown`, whose the best candidate is.
    pub candidate_from: Option<String>,
    /// For `unknown`, what simulation suggests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// For `unknown`, how each searcher fared.
    #[serde(default)]
    pub searchers: Vec<String>,
    #[serde(default)]
    pub seed: u64,
    /// The search's counted work, in nominal seconds.
    pub work: Option<Float>,
    /// If the run is saved, its rounds, thinned evenly if they are many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<Vec<Round>>,
    /// From `repair`: how it came to these values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
}

/// What the search for a leak saw in floating point. None of it is proved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The greatest distance at which any secret run seemed to keep its decoys, on the scale of δ.
    /// Null if one seemed to have none at any distance.
    pub hardest: Float,
    /// `unknown` if δ is too near to tell, or if longer runs may yet leak.
    pub probable: Verdict,
    /// Whether the longest runs that were tried were clearly the hardest.
    pub rising: bool,
}

/// One turn of a learner, the prover or the search for a leak.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// A learner's name, `leak search` or `prover`.
    pub searcher: String,
    /// Since the search began.
    pub seconds: Float,
    pub loss: Option<Float>,
    /// How far its candidate was from valid.
    pub violation: Option<Float>,
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub result: Validity,
    #[serde(flatten)]
    pub statement: Statement,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paper_conditions: Option<Vec<PaperCondition>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Validity {
    Valid,
    Invalid,
    #[default]
    Undecided,
}

/// The optimum of a condition of Wang, Ding, Lin and Jia. It does not affect the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaperCondition {
    /// Its number in the paper.
    pub condition: u8,
    pub lower: Float,
    pub upper: Float,
    /// Null if floating point cannot tell.
    pub met: Option<bool>,
    #[serde(default)]
    pub summary: String,
}

/// The system leaks at the lower end and below, and is opaque at the upper end and above.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bracket {
    pub always_leaks: bool,
    pub leaks_at: Option<Exact>,
    pub opaque_at: Option<Exact>,
    pub width: Option<Exact>,
    /// The greatest distance at which any secret run seemed to keep its decoys.
    pub hardest: Option<Float>,
    /// The outcome of `verify` at each end.
    pub leaks: Option<Outcome>,
    pub opaque: Option<Outcome>,
    #[serde(default)]
    pub attempts: Vec<Attempt>,
    #[serde(default)]
    pub seed: u64,
    /// The counted work of all its searches, in nominal seconds.
    pub work: Option<Float>,
}

/// One δ that was tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub delta: Exact,
    pub verdict: Verdict,
    /// Since the search began.
    pub seconds: Float,
}

/// The exit code of a command that has an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Opaque, valid, or simply done.
    Yes = 0,
    /// Not opaque, or invalid.
    No = 1,
    Unknown = 3,
}

display_as_in_json!(Validity);

impl Outcome {
    pub fn from_json(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    pub fn status(&self) -> Status {
        match &self.answer {
            Answer::Verify(it) if it.verdict == Verdict::Opaque => Status::Yes,
            Answer::Verify(it) if it.verdict == Verdict::NotOpaque => Status::No,
            Answer::Check(it) if it.result == Validity::Valid => Status::Yes,
            Answer::Check(it) if it.result == Validity::Invalid => Status::No,
            Answer::Bound(_) | Answer::Sweep(_) | Answer::Rank(_) if self.reason.is_none() => {
                Status::Yes
            }
            _ => Status::Unknown,
        }
    }

    pub fn statement(&self) -> Option<&Statement> {
        match &self.answer {
            Answer::Verify(verification) => Some(&verification.statement),
            Answer::Check(check) => Some(&check.statement),
            Answer::Bound(_) | Answer::Sweep(_) | Answer::Rank(_) => None,
        }
    }

    pub fn question(&self) -> Option<&Question> {
        self.statement()?.question.as_ref()
    }

    pub fn verification(&self) -> Option<&Verification> {
        if let Answer::Verify(verification) = &self.answer { Some(verification) } else { None }
    }

    pub fn bracket(&self) -> Option<&Bracket> {
        if let Answer::Bound(bracket) = &self.answer { Some(bracket) } else { None }
    }

    pub fn sweep(&self) -> Option<&Sweep> {
        if let Answer::Sweep(sweep) = &self.answer { Some(sweep) } else { None }
    }

    pub fn repair(&self) -> Option<&Repair> {
        self.verification()?.repair.as_ref()
    }

    /// The ends that a bracket has, the lower first, each with the name of its folder.
    pub fn ends(&self) -> impl DoubleEndedIterator<Item = (&'static str, &Self)> {
        let ends = self.bracket().map(|it| [(LEAKS, &it.leaks), (OPAQUE, &it.opaque)]);
        ends.into_iter().flatten().filter_map(|(name, end)| Some((name, end.as_ref()?)))
    }

    /// Sets them for a bracket's ends too, since each is saved as a result of its own.
    pub fn set_circumstances(&mut self, circumstances: Circumstances) {
        if let Answer::Bound(bracket) = &mut self.answer {
            for end in bracket.leaks.iter_mut().chain(&mut bracket.opaque) {
                end.circumstances = circumstances.clone();
            }
        }
        self.circumstances = circumstances;
    }
}
