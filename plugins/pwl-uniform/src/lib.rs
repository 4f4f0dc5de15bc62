//! Evenly spaced breakpoints.
