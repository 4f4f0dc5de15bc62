//! Proves or refutes approximate opacity: can an observer of precision δ learn that a system
//! started in a secret state?
//!
//! | call | does |
//! |---|---|
//! | [`Engine::load`] | reads a problem, and refuses it unless it is well formed |
//! | [`Engine::verify`] | searches for a certificate of opacity and a witness of a leak at once |
//! | [`Engine::check`] | judges a given certificate or witness |
//! | [`Engine::bound`] | brackets the δ at which the verdict turns |
//! | [`Engine::sweep`] | brackets it at each point of a grid of constants |
//! | [`Engine::repair`] | finds the nearest constants at which it is proved opaque |
//! | [`Engine::rank`] | estimates how much each constant moves the threshold |
//! | [`Engine::replay`] | replays a stored proof, and does nothing else |
//! | [`record::Recorder`] | turns what those found into an [`outcome::Outcome`] and its files |
//! | [`output::Folder`] | saves them, with a report |
//!
//! Plugins propose and the kernel decides, so no learner or solver can make a verdict wrong.
//! Plugins run in worker processes, which are your own program started again: call
//! [`serve_if_worker`] first in `main`, and name each plugin crate that you link in.
//!
//! ```standalone_crate
//! use std::time::Duration;
//!
//! use opacert_engine::{
//!     Assurance, Engine, Folders, Host, Launcher, SearchOptions, Settings, Source, Stop, Verdict,
//! };
//! use {opacert_learner_polyhedral as _, opacert_pwl_adaptive as _, opacert_solver_highs as _};
//!
//! const TANK: &str = r#"
//!     delta = 1.5
//!     state.level = [0, 10]
//!     input.inflow = [0, 1]
//!     dynamics.level = "0.9*level + inflow"
//!     output.gauge = "level"
//!     sets.secret = "level < 1"
//! "#;
//!
//! fn main() -> Result<(), opacert_engine::Error> {
//!     opacert_engine::serve_if_worker();
//!     let host = Host::new(Launcher::this_program(), &Folders::default())?;
//!     let settings = Settings { learners: vec!["polyhedral".into()], ..Settings::default() };
//!     let engine = Engine::new(host, settings);
//!     let stop = Stop::after(Duration::from_secs(300));
//!
//!     let question = engine.load(&Source::new("tank.toml", TANK), None, stop)?;
//!     match engine.verify(&question, &SearchOptions::default(), |_| {}, stop)?.verdict {
//!         Verdict::Opaque(judgement) => {
//!             assert_eq!(judgement.assurance(), Some(Assurance::Exact));
//!             println!("{}", judgement.evidence_text());
//!         }
//!         other => panic!("the tank is opaque, not {}", other.kind()),
//!     }
//!     Ok(())
//! }
//! ```

mod approximation;
mod bound;
mod check;
mod definedness;
mod delta;
mod doubt;
mod effort;
mod engine;
mod error;
mod estimate;
mod event;
mod exact;
mod examination;
mod judgement;
mod load;
pub mod output;
mod parallel;
mod pole;
mod proving;
mod question;
pub mod record;
mod repair;
mod search;
mod secret_run;
mod settings;
mod solvers;
mod source;
mod sweep;
#[cfg(test)]
mod tests;
mod variants;
mod walls;
mod well_formed;

pub use bound::Bracket;
pub use delta::Delta;
pub use doubt::Doubt;
pub use engine::Engine;
pub use error::Error;
pub use event::Event;
pub use judgement::{Finding, Judgement, QueryStatus, Violation};
pub use load::Slips;
pub use opacert_budget::Stop;
pub use opacert_host::{Folders, Host, Launcher, serve_if_worker};
pub use opacert_model as model;
pub use opacert_outcome::{
    self as outcome, Approximated, Assurance, Attempt, ModelError, Round, Validity,
};
pub use question::Question;
pub use repair::{Range, Repair};
pub use search::{SearchOptions, Unknown, Verdict, Verification};
pub use settings::Settings;
pub use source::Source;
pub use sweep::{Axis, Grid, SweepOptions, Update};
pub use variants::Variants;
use walls::{Lifespan, Wall, Walls};

#[cfg(test)]
opacert_host::test_launcher!();
