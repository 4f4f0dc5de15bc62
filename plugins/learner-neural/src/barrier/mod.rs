//! Fits a barrier around the pairs that a decoy reaches, against the learner's own attacks.

mod attack;
mod coordinates;
mod data;
mod descent;
mod finder;
mod first_guess;
mod fit;
mod growth;
mod loss;
mod network;
mod shape;

pub use finder::NeuralBarrier;
use network::Barrier;
use shape::Shape;
