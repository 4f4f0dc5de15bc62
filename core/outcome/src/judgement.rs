//! What was found out about a certificate or a witness.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::values::{ByName, Exact, Float, display_as_in_json};

/// Empty if there was no evidence to judge. For `unknown`, it is about the best candidate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgement {
    /// Set only if the evidence is valid.
    pub assurance: Option<Assurance>,
    pub evidence: Option<Evidence>,
    /// A certificate's, if they are short enough to read.
    pub formulas: Vec<Formula>,
    /// Those that really answered in the cross-check.
    pub solvers: Vec<String>,
    /// The obligations that were refuted, without the names of their parts.
    pub failed: Vec<String>,
    /// The first for each of those.
    pub counterexamples: ByName<Counterexample>,
    pub obligations: Vec<Obligation>,
    pub disagreements: Vec<Disagreement>,
    /// The model's errors that the verdict survived.
    pub approximations: Vec<ModelError>,
    /// Why evidence that holds for the model may not survive its error.
    pub doubt: Option<String>,
    /// The kernel's time.
    pub replay_seconds: Float,
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Assurance {
    /// The kernel replayed a proof in rational arithmetic.
    #[default]
    Exact,
    /// Each part was settled exactly, or bounded with room to spare by two or more solvers.
    Solvers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Certificate,
    Witness,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    /// Such as `barrier` or `decoy's start`.
    pub part: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obligation {
    /// A part of an obligation is named after `/`.
    pub name: String,
    pub status: ObligationStatus,
    /// The prover's time.
    pub seconds: Float,
    pub solvers: ByName<SolverAnswer>,
    /// Whether no solver saw it because its premise leaves a state without bounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_bounds: bool,
    /// Why it is undecided, or what its failure means.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ObligationStatus {
    Proved,
    /// The solvers vouch for it.
    Holds,
    Refuted,
    Undecided,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SolverAnswer {
    /// The worst, of all the parts of the obligation.
    pub status: SolverStatus,
    /// On the violation, from above.
    pub bound: Float,
    /// Whether it found that no point meets the obligation's premise.
    #[serde(default)]
    pub infeasible: bool,
    pub seconds: Float,
}

/// What a solver's answer amounts to, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SolverStatus {
    /// The bound is below zero, with room to spare.
    Agreed,
    /// The bound is zero, as far as floating point can tell.
    #[serde(rename = "no margin")]
    NoMargin,
    /// The bound is above zero, but no real violation was found: an envelope's slack, say.
    Loose,
    /// Time ran out, or the call was cancelled.
    #[serde(rename = "timed out")]
    TimedOut,
    /// The solver crashed, or its answer was of no use.
    Failed,
    /// Its point is a violation in exact arithmetic.
    Violated,
    /// Its answer cannot be right; see [`Disagreement`].
    Contradicts,
}

/// It has been replayed in exact arithmetic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    /// In a run, names have their step, as in `x_hat[3]`.
    pub point: ByName<Exact>,
    /// Those that show the failure.
    pub values: ByName<Value>,
    /// About how far the obligation is from holding there; 0 where that has no measure.
    pub violation: Float,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Rational(Exact),
    Irrational { about: Float },
}

/// A solver's answer that cannot be right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    pub solver: String,
    pub obligation: String,
    pub reason: String,
}

/// How far a model was found to be from what it stands for, where a verdict survived that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelError {
    pub of: Approximated,
    /// The most by which one step misplaces a state, as a share of that state's range.
    pub step_error: Float,
    /// Whether some state has no bounds, so that its share is of the span that simulated runs cover.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_runs: bool,
    /// By how much that moved the distance between a run and its decoy.
    pub distance_error: Option<Float>,
    /// If not, the verdict's survival is an estimate.
    pub proved: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approximated {
    /// The decimal that `pi` is.
    Pi,
    /// What the dynamics plugin of this name wrote.
    #[serde(untagged)]
    Plugin(String),
}

display_as_in_json!(Assurance, Evidence, ObligationStatus, SolverStatus);

impl FromStr for Assurance {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.into()).or(Err("it must be `exact` or `solvers`"))
    }
}
