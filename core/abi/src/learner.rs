//! Plugins that propose certificates. The engine owns the loop and judges every proposal.

use serde::{Deserialize, Serialize};

use crate::{Parameters, Plugin, Result};

pub trait Learner: Plugin {
    /// Begins a search. An error means bad settings or a fault; a problem that merely does not
    /// suit the learner gets a session that answers [`Proposal::GaveUp`].
    fn start(&self, task: &Task) -> Result<Box<dyn Session>>;
}

pub trait Session {
    /// Does a bounded amount of work, counted in steps and never in seconds, so that the same task
    /// and feedback give the same proposals on any machine.
    fn propose(&mut self, feedback: &Feedback) -> Result<Proposal>;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// A problem file with δ filled in and no `[model]` table.
    pub problem: String,
    /// The learner's `[plugins.NAME]` table, with defaults filled in.
    pub settings: Parameters,
    pub seed: u64,
    /// A certificate file to start from, such as one that is valid at a nearby δ.
    pub start_from: Option<String>,
}

/// What became of the last candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Feedback {
    /// There is no new candidate to speak of: the first call, or the one after `Working`.
    None,
    Refuted(Vec<Counterexample>),
    /// These obligations were neither proved nor refuted.
    Undecided(Vec<String>),
    Accepted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    /// The obligation's name, such as `step-related`.
    pub obligation: String,
    /// Values by variable name: states, `NAME_hat` for the decoy's states, and inputs.
    pub point: Vec<(String, f64)>,
    /// How far the obligation is from holding there.
    pub violation: f64,
}

impl Counterexample {
    pub fn value(&self, variable: &str) -> Option<f64> {
        self.point.iter().find(|(name, _)| name == variable).map(|&(_, value)| value)
    }
}

/// A `loss` must not be NaN. It and the `note` are only shown as progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Proposal {
    /// The text of a certificate file, to be judged.
    Candidate {
        certificate: String,
        loss: f64,
        note: String,
    },
    /// Nothing to judge yet; ask again.
    Working {
        loss: f64,
        note: String,
    },
    GaveUp {
        reason: String,
    },
}
