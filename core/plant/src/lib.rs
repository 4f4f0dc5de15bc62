//! The system, its scales and runs of it, for searches and figures. No proof rests on it, though
//! the estimates of a model's error do.

mod distance;
mod domain;
mod exact;
mod generator;
mod plant;
mod reach;
mod run;
mod scale;
mod sets;
mod survey;
mod tuning;

pub use distance::distance;
pub use domain::{Bounds, Domain, boxed};
pub use exact::{ExactPlant, enclosures, exact_point, exact_values};
pub use generator::{Preference, RunGenerator};
pub use plant::{Plant, Step};
pub use run::{Run, Trace, floats};
pub use scale::{extent, median, scattered, spread, typical_slopes};
pub use sets::{decoy_starts, formulas, nearly_holds, secret_starts, switches};
pub use survey::surveyed_domains;
pub use tuning::TOUCH;
