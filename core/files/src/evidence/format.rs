//! What the two kinds of evidence file share.

use opacert_model::Variable;

use crate::error::Result;
use crate::tree::Table;

/// Who made a piece of evidence, and how. It has no bearing on validity.
pub type Provenance = serde_json::Map<String, serde_json::Value>;

pub const CERTIFICATE: &str = "opacert-certificate/1";

pub const WITNESS: &str = "opacert-witness/1";

pub fn is_certificate(root: Table) -> Result<bool> {
    let format = root.require("format").map_err(|error| {
        error.with_help(format!(
            "evidence starts with \"format\": \"{CERTIFICATE}\" or \"{WITNESS}\""
        ))
    })?;
    format.choice("format", &[(CERTIFICATE, true), (WITNESS, false)])
}

pub fn names(variables: &[Variable]) -> Vec<&str> {
    variables.iter().map(|variable| variable.name.as_str()).collect()
}
