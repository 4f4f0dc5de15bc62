//! The kernel on derivations written by hand. The prover's tests have it judge mutated ones.

mod file;
mod query;
mod rules;
