//! The `flowpipe` learner: finds the decoy with the most margin, and leaves its proof to the prover.
//!
//! [`decoy`] has the forms that a decoy may take, [`tune`] chooses their numbers against the runs
//! that [`adversary`] finds, and [`search`] goes from simple forms to rich ones.

#![forbid(unsafe_code)]

mod adversary;
mod decoy;
mod rollout;
mod search;
mod tail;
mod tune;

use opacert_abi::{Info, Learner, Plugin, Result, Session, Task};

pub struct Flowpipe;

opacert_abi::built_in!(learner: Flowpipe);

impl Plugin for Flowpipe {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Tunes a decoy through simulated runs, to be proved step by step";
        Info::new("flowpipe", env!("CARGO_PKG_VERSION"), summary)
    }
}

impl Learner for Flowpipe {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        opacert_synthesis::start_with(task, search::search)
    }
}
