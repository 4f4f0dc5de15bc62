//! A place in a table of terms.

/// An entry of a [`Table`](crate::Table). Its parts have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) usize);

impl Term {
    pub fn index(self) -> usize {
        self.0
    }
}
