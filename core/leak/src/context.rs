//! What every part of the search is handed.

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
        self.budget.is_due()
    }
}
