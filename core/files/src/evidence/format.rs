//! What the two kinds of evidence file share.

use opacert_model::Variable;

use crate::error::Result;
use crate::tree::Table;

/// Who made a piece of evidence, and how. It has no bearing on validity.
pub type Provenance = serde_json::Map<String, serde_json::Value>;

pub const CERTIFICATE: &str = "opacert-certificate/1";

pub const CERTIFICATE_2: &str = "opacert-certificate/2";

pub const WITNESS: &str = "opacert-witness/1";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Certificate,
    /// It may have a transient or a flowpipe in the place of the barrier, choose in hindsight, or be an observer.
    Certificate2,
    Witness,
}

pub fn format_of(root: Table) -> Result<Format> {
    let format = root.require("format").map_err(|error| {
        error.with_help(format!(
            "evidence starts with \"format\": \"{CERTIFICATE}\" or \"{WITNESS}\""
        ))
    })?;
    let known = [
        (CERTIFICATE, Format::Certificate),
        (CERTIFICATE_2, Format::Certificate2),
        (WITNESS, Format::Witness),
    ];
    format.choice("format", &known)
}

pub fn names(variables: &[Variable]) -> Vec<&str> {
    variables.iter().map(|variable| variable.name.as_str()).collect()
}
