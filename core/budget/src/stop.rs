//! When to give up.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

static NEVER_SET: AtomicBool = AtomicBool::new(false);

/// Work ends, with what it has so far, once the deadline passes or the flag is set.
#[derive(Clone, Copy, Debug)]
pub struct Stop<'a> {
    pub deadline: Option<Instant>,
    pub cancel: &'a AtomicBool,
}

impl<'a> Stop<'a> {
    pub const NEVER: Self = Self { deadline: None, cancel: &NEVER_SET };

    pub fn new(deadline: Option<Instant>, cancel: &'a AtomicBool) -> Self {
        Self { deadline, cancel }
    }

    /// A deadline that far from now, and no flag.
    pub fn after(time: Duration) -> Self {
        Self::NEVER.within(time)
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

    /// The same, but with only that share of the time that is left.
    #[must_use]
    pub fn share(self, share: f64) -> Self {
        self.time_left().map_or(self, |left| self.within(left.mul_f64(share)))
    }

    pub fn time_left(self) -> Option<Duration> {
        self.deadline.map(|end| end.saturating_duration_since(Instant::now()))
    }
}
