//! The dual phase: brings violated constraints into the basis until none is left.

use super::ratio::RatioTest;
use super::{Constraint, Simplex, Status};
use crate::Scalar;

impl<S: Scalar> Simplex<S> {
    pub(super) fn reach_feasibility(&mut self) -> Status {
        for round in 0..self.pivot_limit {
            let Some((entering, slack)) = self.most_violated() else { return Status::Optimal };
            if round % (self.bounds.len() + 20) == 0 {
                self.perturb_duals();
            }
            let rates = self.rates_of(entering);
            // An equality may be violated from above.
            let side = if slack < S::ZERO { S::ONE } else { S::ONE.negated() };
            let Some(leaving) = self.cheapest_repair(&rates, &side) else {
                let multipliers = rates.iter().map(|rate| -rate.times(&side));
                let others = self.basis.iter().copied().zip(multipliers);
                self.conflict = Some(others.chain([(entering, side.clone())]).collect());
                return Status::Infeasible;
            };
            self.exchange(leaving, entering, &rates);
        }
        Status::Stalled
    }

    /// Any duals that are not negative will do for this phase, and distinct ones prevent cycling.
    fn perturb_duals(&mut self) {
        for (k, constraint) in self.basis.iter().enumerate() {
            let nudge =
                S::from_ratio(1000 + ((k + self.pivots) * 617 % 997) as i64, 10_000_000_000);
            if !self.is_equality(*constraint) && self.duals[k] < nudge {
                self.duals[k] = nudge;
            }
        }
    }

    fn most_violated(&self) -> Option<(Constraint, S)> {
        let (mut worst, mut size) = (None, S::TOLERANCE);
        let mut consider = |constraint, slack: S, is_equality: bool| {
            let violation = if is_equality { slack.size() } else { slack.negated() };
            if violation > size && !self.basis.contains(&constraint) {
                (worst, size) = (Some((constraint, slack)), violation);
            }
        };
        for bound in
            (0..self.bounds.len()).flat_map(|at| [Constraint::Lower(at), Constraint::Upper(at)])
        {
            consider(bound, self.slack(bound), false);
        }
        for &index in &self.live {
            let row = &self.rows[index];
            consider(Constraint::Row(index), row.value_at(&self.point), row.is_equality);
        }
        worst
    }

    /// The place in the basis to give up. Among those that are nearly cheapest, the steadiest.
    fn cheapest_repair(&self, rates: &[S], side: &S) -> Option<usize> {
        let mut test = RatioTest::new(S::SMALLEST_PIVOT);
        for (k, rate) in rates.iter().map(|rate| rate.times(side)).enumerate() {
            if rate > S::SMALLEST_PIVOT {
                test.consider(k, self.duals[k].clone(), rate, || !self.is_equality(self.basis[k]));
            }
        }
        test.winner(false)
    }
}
