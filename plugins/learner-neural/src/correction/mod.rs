//! Decoys whose start and input are corrected by networks, p and q, which burn trains.

mod family;
mod tracked;
mod training;

pub use family::{corrected, with_networks};
pub use tracked::{Optimisers, TrackedStage, columns};

#[cfg(test)]
mod tests;
