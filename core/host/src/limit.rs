//! How long a caller will wait.

use std::time::{Duration, Instant};

use opacert_budget::Stop;

use crate::error::{Fault, Interruption};

/// When the stop is due, the worker is killed and the call returns.
#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    stop: Stop<'a>,
    /// Past this the plugin is at fault, whereas past the deadline it is only unlucky.
    overrun: Option<Instant>,
}

impl<'a> From<Stop<'a>> for Limit<'a> {
    fn from(stop: Stop<'a>) -> Self {
        Self { stop, overrun: None }
    }
}

impl Limit<'_> {
    pub const NONE: Self = Self { stop: Stop::NEVER, overrun: None };

    /// A deadline that far from now, and no flag.
    pub fn after(time: Duration) -> Self {
        Stop::after(time).into()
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
        self.stop.time_left().map_or(f64::INFINITY, |left| left.as_secs_f64())
    }

    pub(crate) fn check(&self) -> Result<(), Interruption> {
        if self.stop.is_cancelled() {
            Err(Interruption::Cancelled)
        } else if self.stop.is_due() {
            Err(Interruption::Deadline)
        } else if self.overrun.is_some_and(|end| Instant::now() >= end) {
            Err(Fault::Overran.into())
        } else {
            Ok(())
        }
    }
}
