//! The learner with the real prover as its judge.

mod cases;
mod dialogue;
mod methods;
mod protocol;
mod scale;
