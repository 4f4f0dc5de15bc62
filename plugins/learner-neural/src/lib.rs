//! The `neural` learner: a decoy and a barrier as ReLU networks.
//!
//! It tries simple decoys from the model on simulated runs, trains networks to correct them where
//! that is needed, and fits a barrier around the pairs that were reached. All of this is a search in
//! floats, and nothing here is trusted. `docs/neural-learner.md` describes the method.

mod barrier;
mod certificate;
mod context;
mod decoy;
mod frame;
mod network;
mod numbers;
mod schedule;
mod search;
mod settings;
mod system;
mod tensors;
mod tuning;

use opacert_abi::{Info, Learner, Plugin, Result, Session, Task};

pub struct Neural;

opacert_abi::built_in!(learner: Neural);

impl Plugin for Neural {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Trains ReLU networks for the decoy and the barrier";
        settings::Settings::declare(Info::new("neural", env!("CARGO_PKG_VERSION"), summary))
    }
}

impl Learner for Neural {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        search::start(task)
    }
}
