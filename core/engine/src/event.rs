//! What the engine reports while it works.

use opacert_model::Obligation;

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Something that the user should read, such as that a plugin failed. Each comes once.
    Warning(&'a str),
    /// What is being done now.
    Stage(&'a str),
    Round(&'a Round),
}

/// One turn of one searcher.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// A learner's name, `leak search` or `prover`.
    pub searcher: String,
    /// Counts that searcher's turns, from 1.
    pub number: usize,
    /// Since the search began.
    pub seconds: f64,
    pub loss: Option<f64>,
    /// The obligation that its candidate broke the most, and by how much.
    pub worst: Option<(Obligation, f64)>,
    pub note: String,
}
