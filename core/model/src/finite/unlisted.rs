//! Why a system's states cannot be listed.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unlisted {
    #[error("`{0}` is neither a mode nor held to a few values by equations")]
    NotFinite(String),
    #[error("there are more than {0} combinations of starts or of inputs")]
    TooManyChoices(usize),
    #[error("there are more than {0} states")]
    TooManyStates(usize),
    #[error("listing the states and their steps takes more work than is allowed")]
    TooMuchWork,
    #[error("at some state a value is irrational, undefined or too close to call")]
    Inexact,
    #[error("this is no secret run")]
    NotARun,
}
