//! Harris's ratio test: of the slacks that run out nearly first, the one that falls fastest.

use crate::Scalar;

pub(super) struct RatioTest<K, S> {
    /// How far a slack may fall below zero.
    tolerance: S,
    /// The longest step at which none has fallen further.
    reach: Option<S>,
    /// Each with the step at which its slack runs out, and the rate at which that falls.
    candidates: Vec<(K, S, S)>,
}

impl<K: Ord, S: Scalar> RatioTest<K, S> {
    pub fn new(tolerance: S) -> Self {
        Self { tolerance, reach: None, candidates: Vec::new() }
    }

    /// `is_eligible` is asked only if the slack runs out within reach.
    pub fn consider(&mut self, key: K, slack: S, rate: S, is_eligible: impl FnOnce() -> bool) {
        let slack = if slack > S::ZERO { slack } else { S::ZERO };
        if self.reach.as_ref().is_none_or(|reach| slack <= reach.times(&rate)) && is_eligible() {
            let generous = slack.plus(&self.tolerance) / &rate;
            self.reach = self.reach.take().filter(|reach| *reach < generous).or(Some(generous));
            self.candidates.push((key, slack / &rate, rate));
        }
    }

    /// `by_order` takes the lowest key instead.
    pub fn winner(self, by_order: bool) -> Option<K> {
        let reach = self.reach?;
        let first = self.candidates.into_iter().filter(|(_, step, _)| *step <= reach);
        let beats = |a: &(K, S, S), b: &(K, S, S)| if by_order { a.0 < b.0 } else { a.2 > b.2 };
        first.reduce(|best, other| if beats(&other, &best) { other } else { best }).map(|it| it.0)
    }
}
