//! Reads and writes problem and evidence files.
//!
//! A verdict trusts this crate, since a misread formula is another question. Numbers never pass
//! through a float, and nothing that must be defined is simplified away.
//!
//! ```
//! let problem = opacert_files::parse_problem(
//!     r#"
//!     delta = 0.1
//!     state.x = [0, 1]
//!     dynamics.x = "x/2"
//!     output.y = "x"
//!     sets.secret = "x < 0.05"
//!     "#,
//! )?;
//! assert_eq!(problem.delta, opacert_model::Rational::new(1, 10));
//! # Ok::<(), opacert_files::Error>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod evidence;
mod features;
mod formula;
pub mod limits;
mod matrix;
mod network;
mod problem;
mod text;
mod tree;

pub use error::{Error, Place};
pub use evidence::{
    CertificateFile, Provenance, hindsight_formulas, is_readable_with, networks_of_evidence,
    read_evidence, with_provenance, without_provenance, write_catalogue, write_hindsight,
    write_observer, write_transient, write_witness,
};
pub use features::FEATURES;
pub use formula::{condition, formula, variable_names};
pub use problem::{
    Expansion, ModelError, ProblemFile, Quantity, Resolver, Shape, Written, model_parameters,
    parse_problem, parse_problem_with_true_pi, read_problem, reread_problem,
};
pub use text::{decode, read_stream, read_text};
pub use tree::toml::as_key;
