//! Results in words and tables.

mod claim;
mod layout;

pub use claim::{claim, delta, notion, open_question, walls};
pub use layout::{bulleted, counted, duration, listed, rounded, table, wrapped};
