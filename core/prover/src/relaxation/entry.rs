//! A row of the relaxation, and where it came from.

use opacert_lp::Row;

use crate::fact::Fact;
use crate::givens::Role;

/// Why a row is there, and so how long it stays. The number is the column that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Given(Role),
    /// An equality between nonlinear terms.
    Identity,
    /// Replaced when the bounds that it was made from change.
    Envelope(usize),
    /// Dropped when it no longer binds.
    Cut(usize),
}

pub struct Entry {
    pub fact: Fact,
    /// The other half, if the row is an equality.
    pub opposite: Option<Fact>,
    pub row: Row<f64>,
    pub origin: Origin,
    /// Whether the program asks for a margin in it.
    pub is_strict: bool,
}

impl Entry {
    pub fn facts(&self) -> impl Iterator<Item = &Fact> {
        [&self.fact].into_iter().chain(&self.opposite)
    }
}
