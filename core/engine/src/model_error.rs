//! What is known of the difference between a model and what it stands for.

/// How far a model was found to be from what it stands for, where a verdict survived that.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelError {
    pub of: Approximated,
    /// The most by which one step misplaces a state, as a share of that state's range.
    pub step: f64,
    /// By how much the error moved the distance between a run and its decoy, where that was measured.
    pub distance: Option<f64>,
    /// Whether the kernel proved the verdict for the real thing. If not, its survival is an estimate.
    pub is_proved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approximated {
    /// The decimal that `pi` is.
    Pi,
    /// What the dynamics plugin of this name wrote.
    Plugin(String),
}

/// Why an answer that is exact for the model is not given.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub of: Approximated,
    /// What was found, as a clause.
    pub cause: String,
    /// Evidence with this much more margin in distance may survive.
    pub(crate) room: Option<f64>,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match &self.of {
            Approximated::Pi => "the rounding of `pi`".into(),
            Approximated::Plugin(name) => format!("the error of the `{name}` model"),
        };
        write!(formatter, "what holds for the model may not survive {what}: {}", self.cause)
    }
}
