//! Searches for a proof or an exact counterexample.
