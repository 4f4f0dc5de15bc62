//! Finds plugins and runs them in worker processes, where a crash costs one answer and a
//! deadline holds. No shared library is ever opened in the calling process.
//!
//! ```no_run
//! use opacert_abi::{Curve, Parameters};
//! use opacert_host::{Folders, Host, Launcher, Stop};
//!
//! fn main() -> Result<(), opacert_host::Error> {
//!     opacert_host::serve_if_worker();
//!     let host = Host::new(Launcher::this_program(), &Folders::standard(&[]))?;
//!     let mut pwl = host.pwl("adaptive", &Parameters::default(), Stop::NEVER)?;
//!     println!("{:?}", pwl.breakpoints(&Curve::new("exp", 0.0, 2.0), Stop::NEVER)?);
//!     Ok(())
//! }
//! ```

mod calls;
mod error;
mod folders;
mod found;
mod handle;
mod host;
mod load;
pub mod parameters;
mod serve;
mod source;
mod tidy;
mod vet;
mod warnings;
mod worker;

pub use calls::{DynamicsHandle, LearnerHandle, PwlHandle, SolverHandle};
pub use error::{Error, Fault};
pub use folders::Folders;
pub use found::Found;
pub use handle::Handle;
pub use host::{Catalogue, Failure, Host};
pub use opacert_budget::Stop;
pub use serve::serve_if_worker;
pub use worker::Launcher;
