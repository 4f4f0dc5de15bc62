//! An outcome as paragraphs, lists and tables, which the terminal and the page each lay out.

mod block;
mod design;
mod evidence;
mod summary;

pub use block::{Block, Body};
pub(crate) use evidence::{formulas, obligations};
pub use summary::in_full;
pub(crate) use summary::{facts, findings};
