//! The real program, run as a user would run it. One module for each topic.

mod usage;
