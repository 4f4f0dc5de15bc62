//! How long a caller will wait.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use crate::error::{Fault, Interruption};

/// When the deadline passes or the flag is set, the worker is killed and the call returns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limit<'a> {
    deadline: Option<Instant>,
    cancel: Option<&'a AtomicBool>,
    /// Past this the plugin is at fault, whereas past the deadline it is only unlucky.
    overrun: Option<Instant>,
}

impl<'a> Limit<'a> {
    pub const NONE: Self = Self { deadline: None, cancel: None, overrun: None };

    pub fn new(deadline: Option<Instant>, cancel: &'a AtomicBool) -> Self {
        Self { deadline, cancel: Some(cancel), overrun: None }
    }

    /// A deadline that far from now, and no flag.
    pub fn after(time: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(time), ..Self::NONE }
    }

    /// Also stops a call, as the plugin's fault, once that much time has passed from now.
    #[must_use]
    pub fn overrun_after(self, time: Duration) -> Self {
        Self {
            overrun: [self.overrun, Instant::now().checked_add(time)].into_iter().flatten().min(),
            ..self
        }
    }

    pub(crate) fn seconds_left(&self) -> f64 {
        self.deadline.map_or(f64::INFINITY, |end| {
            end.saturating_duration_since(Instant::now()).as_secs_f64()
        })
    }

    pub(crate) fn check(&self) -> Result<(), Interruption> {
        let passed = |end: Option<Instant>| end.is_some_and(|end| Instant::now() >= end);
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err(Interruption::Cancelled)
        } else if passed(self.deadline) {
            Err(Interruption::Deadline)
        } else if passed(self.overrun) {
            Err(Fault::Overran.into())
        } else {
            Ok(())
        }
    }
}
