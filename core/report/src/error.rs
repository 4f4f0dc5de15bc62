//! What is wrong with a request for a figure or a run. Each is the user's to mend.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("`{name}` is no {what}; {hint}")]
    UnknownName { name: String, what: &'static str, hint: String },
    /// A slice, a start or a range that cannot be used.
    #[error("{0}")]
    BadChoice(String),
    #[error("line {line}: {reason}")]
    BadInputs { line: usize, reason: String },
    #[error("the run ends at step {step}: {reason}")]
    NotARun { step: usize, reason: String },
    #[error("sampling found no start for a secret run; give one")]
    NoStart,
}

/// The place of a name among the known ones.
pub(crate) fn position(name: &str, known: &[String], what: &'static str) -> Result<usize, Error> {
    known.iter().position(|other| other == name).ok_or_else(|| {
        let nearest = known.iter().min_by_key(|other| strsim::damerau_levenshtein(name, other));
        let hint =
            nearest.map_or("there are none".into(), |near| format!("the nearest is `{near}`"));
        Error::UnknownName { name: name.into(), what, hint }
    })
}
