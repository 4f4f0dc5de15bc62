//! How a search ends.

use std::fmt;

use opacert_kernel::Derivation;
use opacert_model::Counterexample;

#[derive(Clone, Debug)]
pub enum Outcome {
    /// Still to be replayed by the kernel.
    Proved(Derivation),
    Refuted(Counterexample),
    Undecided(Reason),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Deadline,
    Cancelled,
    Nodes,
    NoThread,
    /// Near this point the query is too close to call, and more time would not help.
    Stuck(Vec<f64>),
    /// Why a claim about a recurrence was not shown. More time would not help either.
    Recurrence(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Deadline => "time ran out",
            Self::Cancelled => "the search was stopped",
            Self::Nodes => "the limit on branches was reached",
            Self::NoThread => "no thread could be started; see the limits that `ulimit -a` shows",
            Self::Stuck(_) => "it is too close to call near one point",
            Self::Recurrence(why) => why,
        })
    }
}
