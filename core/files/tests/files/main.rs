//! The readers and writers, through their public interface.

mod cases;
