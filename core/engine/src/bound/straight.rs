//! Both ends at once, for a linear plant whose threshold has a formula.

use opacert_model::{LinearSystem, Rational};

use super::{Narrowing, scale::part_way};
use crate::{Error, Event, Question, estimate::linear_threshold};

/// Each end is so many hundredths of the bracket's goal from the threshold,
const OFFSET: (i64, i64) = (10, 40);
/// though as if that goal were no less than this share of it, for the estimate has an error.
const FINEST_GOAL: (i64, u64) = (1, 500);
/// Enough for the linear learner's few proposals.
const EFFORT: f64 = 0.2;

impl Narrowing<'_> {
    /// Asks the learners just above the threshold and just below it. `unit` has δ = 1.
    pub(super) fn go_straight(&mut self, unit: &Question) -> Result<(), Error> {
        if LinearSystem::of(unit.problem()).is_err() {
            return Ok(());
        }
        self.engine.report(Event::Stage("finding the threshold of a linear plant"));
        let Some([lower, upper]) = linear_threshold(unit, self.stop) else { return Ok(()) };
        for (estimate, side) in [(lower, -1), (upper, 1)] {
            let Some(estimate) = Rational::from_f64_rounded(estimate, 9) else { continue };
            let finest = &estimate * Rational::new(FINEST_GOAL.0, FINEST_GOAL.1);
            let goal = self.bracket.goal(&estimate).clamp(finest, estimate.clone());
            let delta = part_way(&estimate, &(&estimate + goal * Rational::from(side)), OFFSET);
            if delta.is_positive() && self.bracket.surrounds(&delta) && !self.is_over() {
                self.ask_learners(&delta, EFFORT, self.stop)?;
            }
        }
        Ok(())
    }
}
