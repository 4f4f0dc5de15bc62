//! A secret run and its decoy as one system in floats, with gradients.
//!
//! A *point* holds the secret run's states and inputs, the decoy's offsets from its anchor, `step`,
//! and the outputs of the decoy's networks. A *hazard* is one thing that the decoy must achieve.

mod margins;
mod offsets;
mod runs;
mod space;
mod stage;
mod system;

pub use offsets::Offsets;
pub use runs::Path;
pub use space::{Direction, Space, leeway};
pub use stage::{Corrector, Stage};
pub use system::PairSystem;
