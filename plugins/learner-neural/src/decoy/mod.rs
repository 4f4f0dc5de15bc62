//! Decoys: first guesses from the model, networks that correct them, and trials on secret runs.

mod closed_loop;
mod formulas;
mod given;
mod hazards;
mod linear;
mod plans;
mod reference;
mod targets;
mod ties;
mod tracked;
mod training;
mod trial;

pub use closed_loop::{Correction, Decoy};
pub use formulas::Formulas;
pub use plans::{Plan, plans};
pub use tracked::{Optimisers, TrackedStage, columns};
pub use training::{DECIMALS, DecoyTrainer};
pub use trial::{Score, demand_room, reached, score, shake};
