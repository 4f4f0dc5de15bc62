//! Small linear programs, in floats or exactly.
