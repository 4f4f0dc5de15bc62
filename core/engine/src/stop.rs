//! When to give up.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use opacert_host::Limit;
use opacert_prover::Budget;

static NEVER_SET: AtomicBool = AtomicBool::new(false);

/// Work ends, with what it has so far, once the deadline passes or the flag is set.
#[derive(Clone, Copy, Debug)]
pub struct Stop<'a> {
    pub deadline: Option<Instant>,
    pub cancel: &'a AtomicBool,
}

impl<'a> Stop<'a> {
    pub fn new(deadline: Option<Instant>, cancel: &'a AtomicBool) -> Self {
        Self { deadline, cancel }
    }

    pub fn never() -> Self {
        Self::new(None, &NEVER_SET)
    }

    /// A deadline that far from now, and no flag.
    pub fn after(time: Duration) -> Self {
        Self::never().within(time)
    }

    /// The same, but no later than that far from now.
    #[must_use]
    pub fn within(self, time: Duration) -> Self {
        let ends = [self.deadline, Instant::now().checked_add(time)];
        Self { deadline: ends.into_iter().flatten().min(), ..self }
    }

    pub fn is_cancelled(self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    pub fn is_due(self) -> bool {
        self.is_cancelled() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// The same limit, for a call to a plugin.
    pub fn limit(self) -> Limit<'a> {
        Limit::new(self.deadline, self.cancel)
    }

    pub(crate) fn budget(self, nodes: Option<u64>, threads: usize) -> Budget<'a> {
        Budget { deadline: self.deadline, cancel: self.cancel, nodes, threads }
    }

    /// The same, but with only that share of the time that is left.
    pub(crate) fn share(self, share: f64) -> Self {
        self.time_left().map_or(self, |left| self.within(left.mul_f64(share)))
    }

    pub(crate) fn time_left(self) -> Option<Duration> {
        self.deadline.map(|end| end.saturating_duration_since(Instant::now()))
    }
}
