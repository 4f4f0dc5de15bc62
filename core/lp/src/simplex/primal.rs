//! The primal phase: follows edges of the feasible set while the objective rises.

use super::ratio::RatioTest;
use super::{Constraint, Simplex, Status};
use crate::Scalar;

/// For each live row, its value at the vertex and its change along the edge.
type Courses<S> = Vec<(S, S)>;

impl<S: Scalar> Simplex<S> {
    pub(super) fn climb(&mut self) -> Status {
        let n = self.bounds.len();
        let mut courses = Courses::new();
        for round in 0..self.pivot_limit {
            // Bland's rule, lowest constraint first, is slow but never cycles.
            let by_order = round > 2 * n + 50;
            let Some(k) = self.rising_edge(by_order) else { return Status::Optimal };
            let edge: Vec<S> = self.inverse.iter().skip(k).step_by(n).cloned().collect();
            let rows = self.live.iter().map(|index| &self.rows[*index]);
            if round % 32 == 0 {
                courses = rows.clone().map(|row| (row.value_at(&self.point), S::ZERO)).collect();
            }
            courses
                .iter_mut()
                .zip(rows)
                .for_each(|((_, change), row)| *change = row.change_along(&edge));
            let Some(entering) = self.obstacle(&edge, &courses, by_order) else { break };
            let rates = self.rates_of(entering);
            let step = self.slack(entering).negated().over(&rates[k]);
            courses.iter_mut().for_each(|(value, change)| *value = value.plus(&step.times(change)));
            self.exchange(k, entering, &rates);
        }
        Status::Stalled
    }

    /// The place in the basis whose edge is steepest, which takes the fewest pivots.
    fn rising_edge(&self, by_order: bool) -> Option<usize> {
        let n = self.bounds.len();
        let rising = (0..n).filter(|k| {
            self.duals[*k].negated() > S::TOLERANCE && !self.is_equality(self.basis[*k])
        });
        if by_order {
            return rising.min_by_key(|k| self.basis[*k]);
        }
        let mut edges: Vec<(usize, S)> = rising.map(|k| (k, S::ZERO)).collect();
        if edges.len() > 1 && !S::EXACT {
            for row in self.inverse.chunks(n) {
                for (k, length) in &mut edges {
                    *length = row[*k].times(&row[*k]) + length;
                }
            }
        }
        let steepness = |(k, length): (usize, S)| {
            let rise = self.duals[k].times(&self.duals[k]);
            (k, if length > S::ZERO { rise.over(&length) } else { rise })
        };
        let steepest =
            edges.into_iter().map(steepness).reduce(|a, b| if b.1 > a.1 { b } else { a });
        steepest.map(|(k, _)| k)
    }

    /// The constraint that the edge runs into.
    fn obstacle(&self, edge: &[S], courses: &Courses<S>, by_order: bool) -> Option<Constraint> {
        let longest = edge.iter().map(S::size).fold(S::ZERO, |a, b| if b > a { b } else { a });
        let (least_rate, mut test) = (longest * &S::SMALLEST_PIVOT, RatioTest::new(S::TOLERANCE));
        let mut consider = |constraint, rate: S, slack: S| {
            if rate > least_rate {
                test.consider(constraint, slack, rate, || !self.basis.contains(&constraint));
            }
        };
        for (column, change) in edge.iter().enumerate() {
            let end = if *change > S::ZERO { Constraint::Upper } else { Constraint::Lower };
            consider(end(column), change.size(), self.slack(end(column)));
        }
        for (&index, (value, change)) in self.live.iter().zip(courses) {
            match self.rows[index].is_equality {
                true => consider(Constraint::Row(index), change.size(), S::ZERO),
                false => consider(Constraint::Row(index), change.negated(), value.clone()),
            }
        }
        test.winner(by_order)
    }
}
