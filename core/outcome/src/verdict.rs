//! The answer to whether a system is opaque.

use serde::{Deserialize, Serialize};

use crate::values::display_as_in_json;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Opaque,
    NotOpaque,
    #[default]
    Unknown,
}

display_as_in_json!(Verdict);
