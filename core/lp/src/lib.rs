//! Exact linear forms, and small linear programs, in floats or exactly, with warm starts. No
//! exact verdict rests on them.
//!
//! Every column has finite bounds and every row says `weights · x + constant ≥ 0`, or `= 0`.
//! The basis has one constraint per column, so rows that never bind cost only a scan.

mod equations;
mod formulas;
mod linear;
mod row;
mod scalar;
mod scaled;
mod simplex;

pub use equations::{Equations, Vector, solve_equations};
pub use formulas::{Affine, Form};
pub use linear::Linear;
pub use row::Row;
pub use scalar::Scalar;
pub use scaled::Lp;
pub use simplex::{Constraint, Simplex, Status};
