//! Queries as mixed-integer linear programs, for floating-point solvers.
//!
//! A query is brought to a normal form in exact arithmetic, which settles some parts of its
//! conclusion. Each other part becomes a program that maximises its violation. Every real
//! violation is a feasible point of that program, so a negative dual bound rules the part out.
//! A solver's point counts only once it has been replayed exactly.
//!
//! None of this reasoning is shared with the prover or the kernel, which makes it a second opinion.

mod dispute;
mod encode;
mod envelope;
mod examine;
pub mod export;
mod mesh;
mod normal;
mod paper;
mod program;
mod relaxation;
mod report;
mod rounding;
mod solvers;
mod task;
#[cfg(test)]
mod tests;
mod tolerance;

pub use normal::implied_ranges;
pub use report::{Finding, Report, Row};
pub use solvers::Solvers;
pub use task::{Refuter, is_program};
