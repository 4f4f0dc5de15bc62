//! Simulated runs may all be short only because nobody steered them. The prover knows better.

use opacert_model::{Instance, Obligation, Problem, Query};

use super::proof::holds;
use crate::Stop;

/// A run is only laid out if the problem's size times its steps is below this.
const MOST_NODES: usize = 20_000;

pub enum Length {
    /// No secret run has more steps, as the kernel has confirmed.
    AtMost(usize),
    ReachesHorizon,
    /// Some secret run is far longer than the simulated ones.
    FarLonger,
    Unknown,
}

/// Asks for ever longer runs than the longest simulated one, until there is none.
pub fn length(problem: &Problem, simulated: usize, stop: Stop) -> Length {
    let is_too_long = |steps: usize| {
        let affordable = problem.graph.size() * steps <= MOST_NODES && !stop.is_due();
        affordable.then(|| holds(&no_run_of(problem, steps), stop)).flatten()
    };
    let mut found = simulated;
    while Some(found) != problem.horizon {
        let longer = (2 * found + 2).min(problem.horizon.unwrap_or(usize::MAX));
        match is_too_long(longer) {
            Some(true) if is_too_long(found + 1) == Some(true) => return Length::AtMost(found),
            Some(true) => return Length::AtMost(longer - 1),
            Some(false) => found = longer,
            None if found > simulated => return Length::FarLonger,
            None => return Length::Unknown,
        }
    }
    Length::ReachesHorizon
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
