//! What every part of the search is handed.

use std::sync::atomic::Ordering;
use std::time::Instant;

use fastrand::Rng;
use opacert_prover::Budget;

use crate::system::System;

pub struct Context<'a> {
    pub system: &'a System,
    pub rng: &'a mut Rng,
    pub budget: &'a Budget<'a>,
}

impl Context<'_> {
    pub fn is_stopped(&self) -> bool {
        self.budget.cancel.load(Ordering::Relaxed)
            || self.budget.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
