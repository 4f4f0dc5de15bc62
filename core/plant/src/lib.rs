//! The system in floating point, and runs of it, for searches. No verdict rests on anything here.

mod distance;
mod generator;
mod plant;
mod run;
mod scale;
mod sets;
mod tuning;

pub use distance::distance;
pub use generator::RunGenerator;
pub use plant::{Plant, Step};
pub use run::Run;
pub use scale::{extent, spread, typical_slopes};
pub use sets::{decoy_starts, nearly_holds, secret_starts};
pub use tuning::TOUCH;
