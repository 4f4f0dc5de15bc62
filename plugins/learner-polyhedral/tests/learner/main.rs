//! The learner with the real prover as its judge.

mod cases;
mod dialogue;
mod hindsight;
mod methods;
mod protocol;
mod scale;
