//! Simulated runs may all be short only because nobody steered them. The prover knows better.

use std::time::Duration;

use opacert_model::{Instance, Obligation, Problem, Query};
use opacert_prover::{Outcome, decide};

use crate::Stop;

/// A run is only laid out if the problem's size times its steps is below this.
const MOST_NODES: usize = 20_000;
const BRANCHES: u64 = 8;
const MOST_TIME: Duration = Duration::from_millis(500);
/// Runs that end this soon are worth a remark even if the prover has no opinion.
const VERY_SHORT: usize = 12;

/// The length to report, given that of the longest simulated run: none if a far longer one exists.
pub fn confirm(problem: &Problem, steps: usize) -> Option<usize> {
    let longer = (2 * steps + 2).min(problem.horizon.unwrap_or(usize::MAX));
    let budget = Stop::after(MOST_TIME).budget(Some(BRANCHES), 1);
    let affordable = problem.graph.size() * longer <= MOST_NODES;
    match affordable.then(|| decide(&no_run_of(problem, longer), &budget)) {
        Some(Outcome::Proved(_)) => Some(steps),
        Some(Outcome::Refuted(_)) => None,
        Some(Outcome::Undecided(_)) | None => (steps <= VERY_SHORT).then_some(steps),
    }
}

/// The claim that no secret run has that many steps.
fn no_run_of(problem: &Problem, steps: usize) -> Query {
    let mut it = Instance::new(problem);
    let mut x = it.declare(&problem.states, "[0]");
    let mut premises = vec![it.is_secret_start(&x)];
    for step in 0..steps {
        let u = it.declare(&problem.inputs, &format!("[{step}]"));
        premises.push(it.is_input(&x, &u));
        x = it.next(&x, &u).into_iter().map(|value| it.graph.hold(value)).collect();
        premises.push(it.in_window(&x));
    }
    let never = it.graph.truth(false);
    it.query(Obligation::SecretRun, &premises, never)
}
