//! The primal phase: follows edges of the feasible set while the objective rises.

use super::{Constraint, Simplex, Status};
use crate::Scalar;

/// A constraint that an edge runs into.
struct Obstacle<S> {
    constraint: Constraint,
    distance: S,
    /// How fast its slack shrinks along the edge.
    rate: S,
}

impl<S: Scalar> Simplex<S> {
    pub(super) fn climb(&mut self) -> Status {
        let n = self.bounds.len();
        for round in 0..self.pivot_limit {
            // Bland's rule, lowest constraint first, is slow but never cycles.
            let by_order = round > 2 * n + 50;
            let rising = (0..n).filter(|k| {
                self.duals[*k].negated() > S::TOLERANCE && !self.is_equality(self.basis[*k])
            });
            let Some(k) = rising.reduce(|a, b| {
                let better = if by_order {
                    self.basis[b] < self.basis[a]
                } else {
                    self.duals[b] < self.duals[a]
                };
                if better { b } else { a }
            }) else {
                return Status::Optimal;
            };
            let edge: Vec<S> = self.inverse.iter().skip(k).step_by(n).cloned().collect();
            let Some(entering) = self.first_obstacle(&edge, by_order) else { break };
            let rates = self.rates_of(entering);
            self.exchange(k, entering, &rates);
        }
        Status::Stalled
    }

    /// Among the obstacles that are nearly first, the one that is met most squarely.
    fn first_obstacle(&self, edge: &[S], by_order: bool) -> Option<Constraint> {
        let longest = edge.iter().map(S::size).fold(S::ZERO, |a, b| if b > a { b } else { a });
        let least_rate = S::SMALLEST_PIVOT.times(&longest);
        let mut obstacles = Vec::new();
        let mut reach: Option<S> = None;
        let mut consider = |constraint, rate: S| {
            if rate <= least_rate {
                return;
            }
            let slack = self.slack(constraint);
            let slack =
                if slack > S::ZERO && !self.is_equality(constraint) { slack } else { S::ZERO };
            if reach.as_ref().is_some_and(|reach| slack > reach.times(&rate))
                || self.basis.contains(&constraint)
            {
                return;
            }
            let generous = slack.plus(&S::TOLERANCE).over(&rate);
            if reach.as_ref().is_none_or(|reach| generous < *reach) {
                reach = Some(generous);
            }
            obstacles.push(Obstacle { constraint, distance: slack.over(&rate), rate });
        };
        for (column, change) in edge.iter().enumerate() {
            let bound = if *change > S::ZERO {
                Constraint::Upper(column)
            } else {
                Constraint::Lower(column)
            };
            consider(bound, change.size());
        }
        for &index in &self.live {
            let change = self.rows[index].change_along(edge);
            let rate = if self.rows[index].is_equality { change.size() } else { change.negated() };
            consider(Constraint::Row(index), rate);
        }
        let reach = reach?;
        let first = obstacles.into_iter().filter(|obstacle| obstacle.distance <= reach);
        let chosen = first.reduce(|a, b| {
            let better = if by_order { b.constraint < a.constraint } else { b.rate > a.rate };
            if better { b } else { a }
        });
        chosen.map(|obstacle| obstacle.constraint)
    }
}
