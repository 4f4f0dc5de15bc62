//! The `neural` learner: a decoy and a barrier as ReLU networks.
//!
//! It takes its decoys from `opacert-synthesis`, trains networks to correct them where that is
//! needed, and fits a barrier around the pairs that were reached. All of this is a search in floats,
//! and nothing here is trusted. `docs/neural-learner.md` describes the method.

mod barrier;
mod correction;
mod frame;
mod network;
mod numbers;
mod pair;
mod settings;
mod tensors;
mod tuning;

use std::rc::Rc;

use opacert_abi::{Info, Learner, Plugin, Result, Session, Task};
use opacert_synthesis::{FAMILIES, PlantPair, Toolbox, members_of};

use crate::barrier::NeuralBarrier;
use crate::correction::corrected;
use crate::settings::Settings;

pub struct Neural;

opacert_abi::built_in!(learner: Neural);

impl Plugin for Neural {
    fn features(&self) -> &[&str] {
        opacert_files::FEATURES
    }

    fn info(&self) -> Info {
        let summary = "Trains ReLU networks for the decoy and the barrier";
        Settings::declare(Info::new("neural", env!("CARGO_PKG_VERSION"), summary))
    }
}

impl Learner for Neural {
    fn start(&self, task: &Task) -> Result<Box<dyn Session>> {
        let settings = Settings::read(&task.settings)?;
        // Beside another learner on the same families, it is of more use with runs of its own.
        let task = Task { seed: !task.seed, ..task.clone() };
        opacert_synthesis::start(&task, |plant| toolbox(plant, settings))
    }
}

fn toolbox(plant: &PlantPair, settings: Settings) -> Toolbox {
    let has_offered = Rc::default();
    Toolbox {
        members: [members_of(FAMILIES, plant), corrected(&settings)].concat(),
        barriers: Rc::new(move || Box::new(NeuralBarrier::new(&settings, &has_offered))),
        largest_given: usize::MAX,
        effort: 2.0,
        most_splits: 2,
        has_hindsight: false,
        without_decoy: "every decoy that it trained was shaken off",
        without_barrier: "found decoys that keep up with every run tried, but no barrier",
    }
}
