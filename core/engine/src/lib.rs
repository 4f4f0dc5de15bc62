//! Proves or refutes approximate opacity.

mod delta;
mod effort;
mod engine;
mod error;
mod event;
mod load;
mod pole;
mod question;
mod settings;
mod source;
mod stop;
mod walls;

pub use delta::Delta;
pub use engine::Engine;
pub use error::Error;
pub use event::{Event, Round};
pub use opacert_host::{Folders, Host, Launcher, serve_if_worker};
pub use opacert_model as model;
pub use question::Question;
pub use settings::{Assurance, Settings};
pub use source::Source;
pub use stop::Stop;
pub use walls::{Side, Wall, Walls};
