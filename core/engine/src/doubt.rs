//! A verdict that may not survive the difference between a model and what it stands for.

use opacert_outcome::Approximated;

/// Why an answer that is exact for the model is not given.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub of: Approximated,
    /// What was found, as a clause.
    pub cause: String,
    /// Evidence with this much more margin in distance may survive.
    pub(crate) room: Option<f64>,
}

impl Doubt {
    /// The cause where the judging was cut short, and so found nothing.
    pub(crate) const LATE: &str = "time ran out while it was judged on a finer model";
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
