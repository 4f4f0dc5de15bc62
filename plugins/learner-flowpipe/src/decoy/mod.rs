//! Decoys with open weights: where one starts, and which inputs it gives.

mod bounds;
mod form;
mod ground;
mod input;
mod start;
mod term;
mod term_lists;

pub use self::bounds::Bounds;
pub use self::form::{Decoy, Form};
pub use self::ground::Ground;
pub use self::input::End;
pub use self::start::Cover;
pub use self::term::{OfSlot, Slot, Term};
pub use self::term_lists::{Extents, TermLists};
