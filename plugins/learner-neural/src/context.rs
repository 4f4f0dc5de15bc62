//! What all parts of one search share.

use fastrand::Rng;

use crate::settings::Settings;
use crate::system::{Explorer, System};

pub struct Context {
    pub system: System,
    pub explorer: Explorer,
    pub settings: Settings,
    /// The only source of chance, so that the seed settles the result.
    pub rng: Rng,
}
