//! Counts the work of arithmetic whose cost nobody can foresee, such as a pivot in rationals.
//!
//! The code that does it lies too deep to be handed a budget. So it charges its thread, and a meter
//! collects those charges whenever that thread asks whether its budget is due.

use std::{
    cell::Cell,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

thread_local! {
    static UNCOLLECTED: Cell<u64> = const { Cell::new(0) };
}

/// Books so many nominal nanoseconds to this thread.
#[inline]
pub fn charge(nanoseconds: u64) {
    UNCOLLECTED.set(UNCOLLECTED.get().saturating_add(nanoseconds));
}

/// The work that was charged under one [`Budget`](crate::Budget), on all its threads.
#[derive(Debug)]
pub struct Meter {
    nanoseconds: AtomicU64,
    most_seconds: f64,
}

impl Meter {
    /// What this thread was charged before does not count.
    pub fn up_to(most_seconds: f64) -> Self {
        UNCOLLECTED.set(0);
        Self { nanoseconds: AtomicU64::new(0), most_seconds }
    }

    /// The nominal seconds so far.
    pub fn seconds(&self) -> f64 {
        let new = UNCOLLECTED.take();
        (self.nanoseconds.fetch_add(new, Relaxed) + new) as f64 * 1e-9
    }

    pub fn is_used_up(&self) -> bool {
        self.seconds() > self.most_seconds
    }
}
