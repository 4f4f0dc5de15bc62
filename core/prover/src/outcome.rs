//! How a search ends.

use opacert_budget::Budget;
use opacert_kernel::Derivation;
use opacert_model::Counterexample;

#[derive(Clone, Debug)]
pub enum Outcome {
    /// Still to be replayed by the kernel.
    Proved(Derivation),
    Refuted(Counterexample),
    Undecided(Reason),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Reason {
    #[error("time ran out")]
    Deadline,
    #[error("the search was stopped")]
    Cancelled,
    #[error("the limit on branches was reached")]
    Nodes,
    #[error("no thread could be started; see the limits that `ulimit -a` shows")]
    NoThread,
    /// More time would not help.
    #[error("it is too close to call near one point")]
    Stuck(Vec<f64>),
    /// The variables, in words, for which the premise was not found to imply bounds.
    #[error("no bounds were found for {0}, and the claim could not be settled without them")]
    Unbounded(String),
    /// More time would not help.
    #[error("its formulas are too large, or nested too deeply, for the prover")]
    TooLarge,
    /// Why a claim about a recurrence or a finite system was not shown. More time would not help either.
    #[error("{0}")]
    Recurrence(String),
}

/// Says when the budget has run out.
pub type Stop<'a> = &'a dyn Fn() -> Option<Reason>;

impl Reason {
    pub(crate) fn to_stop(budget: &Budget) -> Option<Self> {
        let cancelled = budget.stop.is_cancelled().then_some(Self::Cancelled);
        cancelled.or_else(|| budget.is_due().then_some(Self::Deadline))
    }
}
