//! Results in words and tables.

mod approximation;
mod claim;
mod evidence;
mod findings;
mod impasse;
mod layout;

pub use approximation::about_the_model;
pub use claim::{claim, delta, ending, input_names, notion, open_question, walls};
pub use evidence::{certificate, kind, leak, marked_unproved};
pub use findings::{faults, obligations};
pub use impasse::{advice, course};
pub use layout::{bulleted, counted, duration, listed, rounded, table, wrapped};
