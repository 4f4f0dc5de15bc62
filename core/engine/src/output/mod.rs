//! Writes files without losing any, and saves a record in an output folder.

mod folder;
mod pages;
mod privacy;
mod saved;
mod writer;

pub use folder::{Folder, asked, digest};
pub use privacy::shareable_json;
pub use saved::SavedRun;
pub use writer::{Notice, Writer, exists};
