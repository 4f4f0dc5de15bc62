//! What the engine reports while it works.

use opacert_model::Obligation;
use opacert_outcome::Round;

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Something that the user should read, such as that a plugin failed. Each comes once.
    Warning(&'a str),
    /// What is being done now.
    Stage(&'a str),
    /// A searcher's turn, with its number from 1 and the obligation that its candidate broke the most.
    Round(&'a Round, usize, Option<Obligation>),
}
