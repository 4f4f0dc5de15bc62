//! Turns what the engine found into an [`Outcome`](opacert_outcome::Outcome) and its files.

mod advice;
mod decoy;
mod design;
mod evidence;
mod findings;
mod recorder;
mod setting;

pub use recorder::{Detail, Record, Recorder, why_stopped};
pub use setting::asked;

pub use crate::exact::by_name;
