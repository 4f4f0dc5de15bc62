//! What a search is asked for.

use crate::Source;

/// What to look for, and from where.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions<'a> {
    /// Evidence to judge first. The learners go on from a certificate.
    pub start_from: Option<&'a Source>,
    /// The learner whose flowpipe that is. It may have a better one for this δ.
    pub leader: Option<&'a str>,
    /// Whether certificates may be flowpipes.
    pub flowpipes: bool,
    pub witnesses: bool,
    /// Gives up after about this many seconds of work. One thread counts them, and reads no clock.
    pub effort: Option<f64>,
}

impl Default for SearchOptions<'_> {
    fn default() -> Self {
        Self { start_from: None, leader: None, flowpipes: true, witnesses: true, effort: None }
    }
}
