//! What a search may spend, and how it ends.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use opacert_kernel::Derivation;
use opacert_model::Counterexample;

static NEVER: AtomicBool = AtomicBool::new(false);

/// With one thread and no deadline, the outcome depends on the query and `nodes` alone.
#[derive(Clone, Copy, Debug)]
pub struct Budget<'a> {
    pub deadline: Option<Instant>,
    pub cancel: &'a AtomicBool,
    /// The most branches to look at. One takes about a millisecond on a small problem.
    pub nodes: Option<u64>,
    pub threads: usize,
}

impl Budget<'_> {
    /// One thread, and no limit.
    pub fn unlimited() -> Self {
        Self { deadline: None, cancel: &NEVER, nodes: None, threads: 1 }
    }

    /// One thread, and so many branches.
    pub fn of_nodes(nodes: u64) -> Self {
        Self { nodes: Some(nodes), ..Self::unlimited() }
    }

    /// Whether the deadline has passed or the flag is set.
    pub fn is_due(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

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
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Deadline => "time ran out",
            Self::Cancelled => "the search was stopped",
            Self::Nodes => "the limit on branches was reached",
            Self::NoThread => "no thread could be started; see the limits that `ulimit -a` shows",
            Self::Stuck(_) => "it is too close to call near one point",
        })
    }
}
