//! Reads and writes problem and evidence files.
