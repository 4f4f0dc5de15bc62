//! Systems with finitely many starts and inputs, whose evidence is checked state by state.

mod choices;
mod listing;
mod system;
mod unlisted;

pub use listing::Listing;
pub use system::{FiniteSystem, ListedState};
pub use unlisted::Unlisted;
