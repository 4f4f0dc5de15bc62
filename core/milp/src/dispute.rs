//! Finds the answers that cannot be right.

use std::sync::Arc;

use opacert_abi::Answer;
use opacert_model::{Counterexample, Query};

use crate::Status;
use crate::encode::MARGIN;
use crate::examine::Attempt;
use crate::task::Task;
use crate::tolerance::{DISPUTE, FEASIBLE, ROOM};

/// The points that are tried in the search for one that meets a premise.
const PROBES: usize = 24;

/// A task and what the solvers made of it.
#[derive(Clone, Debug)]
pub struct Answers {
    pub task: Arc<Task>,
    /// In the panel's order; `None` where a solver did not get to it.
    pub attempts: Vec<Option<Attempt>>,
}

/// A solver, by its place in the panel, and what is wrong with its answer.
pub type Contradiction = (usize, String);

impl Answers {
    fn attempts(&self) -> impl Iterator<Item = (usize, &Attempt)> {
        self.attempts.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)))
    }

    fn first_answers(&self) -> impl Iterator<Item = (usize, &Answer)> {
        self.attempts().filter_map(|(index, attempt)| Some((index, attempt.first.as_ref()?)))
    }

    pub fn unit(&self) -> f64 {
        self.task.first_if_posed().map_or(1.0, |posed| posed.encoding.unit)
    }

    fn claim(&self, bound: f64) -> String {
        if bound == f64::NEG_INFINITY {
            "says that no point is feasible".into()
        } else {
            format!("bounds the violation by {:.3e}", bound * self.unit())
        }
    }

    /// The solvers had the same program, so no one's point may beat another's bound.
    pub fn among_solvers(&self, names: &[&str]) -> Vec<Contradiction> {
        let Some(posed) = self.task.first_if_posed() else { return Vec::new() };
        let mut contradictions = Vec::new();
        for (finder, answer) in self.first_answers() {
            let Some(point) = &answer.incumbent else { continue };
            let value = point[MARGIN] * self.unit();
            for (other, Answer { bound, .. }) in self.first_answers() {
                if point[MARGIN] <= bound + DISPUTE {
                    continue;
                }
                contradictions.push(if posed.rounded.infeasibility(point) <= FEASIBLE {
                    let finder = names[finder];
                    (
                        other,
                        format!(
                            "{}, but `{finder}` has a point at {value:.3e}",
                            self.claim(*bound)
                        ),
                    )
                } else {
                    (
                        finder,
                        format!(
                            "has a point that breaks a row, and that `{}` rules out",
                            names[other]
                        ),
                    )
                });
            }
        }
        contradictions
    }

    /// Any point of the premise is feasible, so one is enough to expose a false "infeasible".
    pub fn against_premise(&self, query: &Query) -> Vec<Contradiction> {
        let stays_feasible =
            self.task.first_if_posed().is_some_and(|it| it.encoding.stays_feasible);
        let denials = self.attempts().filter(|(_, attempt)| attempt.bound < -1.0 - DISPUTE);
        let contradiction = |(index, attempt): (usize, &Attempt)| {
            (index, format!("{}, but a point meets the premise", self.claim(attempt.bound)))
        };
        let contradictions: Vec<Contradiction> = denials.map(contradiction).collect();
        let has_a_point = || {
            let mut empty = query.clone();
            empty.conclusion = empty.graph.truth(false);
            opacert_prover::attack(&empty, 0, PROBES).is_some()
        };
        if stays_feasible && !contradictions.is_empty() && has_a_point() {
            contradictions
        } else {
            Vec::new()
        }
    }

    pub fn against_counterexample(&self, counterexample: &Counterexample) -> Vec<Contradiction> {
        let denials = self.attempts().filter(|(_, attempt)| attempt.bound < -ROOM);
        let contradiction = |(index, attempt): (usize, &Attempt)| {
            (index, format!("{}, but there is an exact counterexample", self.claim(attempt.bound)))
        };
        denials.filter(|_| self.task.covers(counterexample)).map(contradiction).collect()
    }

    /// Where the program is a mere relaxation, as it is once a tiny term is dropped, a positive
    /// optimum contradicts nothing.
    pub fn against_proof(&self) -> Vec<Contradiction> {
        let is_exact = self
            .task
            .first_if_posed()
            .is_some_and(|posed| posed.encoding.is_exact && !posed.rounded.is_lopsided);
        let contradiction = |(index, attempt): (usize, &Attempt)| {
            let answer = attempt.first.as_ref().filter(|_| attempt.status != Status::Violated)?;
            let claimed = match (&answer.incumbent, answer.status) {
                (_, opacert_abi::Status::Optimal) => answer.bound,
                (point, _) => point.as_ref()?[MARGIN],
            };
            let reason = format!(
                "finds a violation of {:.3e}, against an exact proof",
                claimed * self.unit()
            );
            (is_exact && claimed > DISPUTE).then_some((index, reason))
        };
        self.attempts().filter_map(contradiction).collect()
    }
}
