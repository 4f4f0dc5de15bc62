//! What a plugin says about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Result, Value};

/// What the four kinds of plugin share.
pub trait Plugin: 'static {
    /// The plugin's name and parameters. It is asked often, so keep it cheap.
    fn info(&self) -> Info;

    /// The additions to the first file formats that the plugin can read, by name. It is sent no
    /// other. One that reads with `opacert-files` answers with that crate's `FEATURES`.
    fn features(&self) -> &[&str] {
        &[]
    }

    /// Answers a call that this version of the interface has no method for, or `None` if the
    /// plugin does not know it.
    fn extend(&self, _method: &str, _request: &str) -> Option<Result<String>> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Dynamics,
    Learner,
    Pwl,
    Solver,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Kind::Dynamics => "dynamics",
            Kind::Learner => "learner",
            Kind::Pwl => "pwl",
            Kind::Solver => "solver",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Info {
    /// What users type: letters, digits, `-` and `_`.
    pub name: String,
    pub version: String,
    pub summary: String,
    pub parameters: Vec<Parameter>,
}

impl Info {
    pub fn new(name: &str, version: &str, summary: &str) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            summary: summary.into(),
            parameters: Vec::new(),
        }
    }

    /// Declares a parameter. The host refuses undeclared names and wrong types, and fills in defaults.
    #[must_use]
    pub fn parameter(mut self, parameter: Parameter) -> Self {
        self.parameters.push(parameter);
        self
    }
}

/// One key of a `[model]` or `[plugins.NAME]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub of_type: Type,
    pub help: String,
    pub required: bool,
    pub default: Option<Value>,
}

impl Parameter {
    /// A parameter that the user must give.
    pub fn new(name: &str, of_type: Type, help: &str) -> Self {
        Self { name: name.into(), of_type, help: help.into(), required: true, default: None }
    }

    /// The value to use when the user gives none.
    #[must_use]
    pub fn default(self, value: impl Into<Value>) -> Self {
        Self { required: false, default: Some(value.into()), ..self }
    }

    /// Lets the user leave it out. Read it as an `Option`.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { required: false, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Boolean,
    Integer,
    Number,
    Text,
    /// One of these words.
    Choice(Vec<String>),
    List,
    Table,
    /// The plugin checks the value itself.
    Any,
}

impl Type {
    pub fn choice(words: &[&str]) -> Self {
        Type::Choice(words.iter().map(|&word| word.into()).collect())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Boolean => f.write_str("true or false"),
            Type::Integer => f.write_str("a whole number"),
            Type::Number => f.write_str("a number"),
            Type::Text => f.write_str("text"),
            Type::Choice(words) => write!(f, "\"{}\"", words.join("\" or \"")),
            Type::List => f.write_str("a list"),
            Type::Table => f.write_str("a table"),
            Type::Any => f.write_str("any value"),
        }
    }
}
