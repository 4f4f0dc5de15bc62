//! What all parts of one search share.

use fastrand::Rng;

use crate::settings::Settings;
use crate::system::{RunPool, System};

pub struct Context {
    pub system: System,
    pub pool: RunPool,
    pub settings: Settings,
    /// The only source of chance, so that the seed settles the result.
    pub rng: Rng,
}
