//! Floating-point views of a model, for searches.
