//! What is wrong with a request for a figure or a run. Each is the user's to mend.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A name, a slice, a start, a range or inputs that cannot be used.
    #[error("{0}")]
    BadChoice(String),
    #[error("sampling found no start for a secret run; give one")]
    NoStart,
}

/// The place of a name among the known ones.
pub(crate) fn position(name: &str, known: &[String], what: &str) -> Result<usize, Error> {
    known.iter().position(|other| other == name).ok_or_else(|| {
        let nearest = known.iter().min_by_key(|other| strsim::damerau_levenshtein(name, other));
        let hint =
            nearest.map_or("there are none".into(), |near| format!("the nearest is `{near}`"));
        Error::BadChoice(format!("`{name}` is no {what}; {hint}"))
    })
}
