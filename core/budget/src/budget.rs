//! What one search for a proof may spend.

use crate::{Meter, Stop};

/// With one thread and no deadline, the outcome depends on the query, `nodes` and the meter alone.
#[derive(Clone, Copy, Debug)]
pub struct Budget<'a> {
    pub stop: Stop<'a>,
    /// The most branches to look at. One takes about a millisecond on a small problem.
    pub nodes: Option<u64>,
    pub threads: usize,
    /// Ends a search whose branches are far dearer than `nodes` allows for.
    pub meter: Option<&'a Meter>,
}

impl Budget<'_> {
    /// One thread, and no limit.
    pub fn unlimited() -> Self {
        Stop::NEVER.budget(None, 1)
    }

    /// One thread, and so many branches.
    pub fn of_nodes(nodes: u64) -> Self {
        Stop::NEVER.budget(Some(nodes), 1)
    }

    pub fn is_due(&self) -> bool {
        self.stop.is_due() || self.meter.is_some_and(Meter::is_used_up)
    }
}

impl<'a> Stop<'a> {
    pub fn budget(self, nodes: Option<u64>, threads: usize) -> Budget<'a> {
        Budget { stop: self, nodes, threads, meter: None }
    }
}
