//! What was asked: all of a problem that its claim mentions.

use serde::{Deserialize, Serialize};

use crate::values::{ByName, Exact, display_as_in_json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// With a δ for each output, the factor on those of the file.
    pub delta: Exact,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delta_per_output: Option<ByName<Exact>>,
    pub notion: Notion,
    /// The K of K-step opacity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub look_back: Option<usize>,
    /// The most steps that the observer watches.
    pub horizon: Option<usize>,
    /// The first release did not record this, nor any of what follows.
    pub norm: Option<Norm>,
    #[serde(default)]
    pub outputs: Vec<String>,
    #[serde(default)]
    pub observed_inputs: Vec<String>,
    #[serde(default)]
    pub hidden_inputs: Vec<String>,
    /// The condition that secret runs keep to.
    pub window: Option<String>,
    /// What the model stands for, such as that it is a sampled one.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notion {
    InitialState,
    CurrentState,
    KStep,
    InfiniteStep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Norm {
    Euclidean,
    Max,
    PerOutput,
}

display_as_in_json!(Notion, Norm);

impl Question {
    /// As in `current-state`, or `3-step`.
    pub fn notion_in_words(&self) -> String {
        self.look_back.map_or_else(|| self.notion.to_string(), |steps| format!("{steps}-step"))
    }
}
