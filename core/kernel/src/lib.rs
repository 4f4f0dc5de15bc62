//! The proof format and its replay in rational arithmetic.
