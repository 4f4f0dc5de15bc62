//! The problem's sets in floats: being in one, and drawing from one.

use opacert_model::{Cond, Expr, Instance, Problem};
use opacert_numeric::{Sampler, Tape};

use crate::tuning::TOUCH;

/// Whether a condition held at the tape's last point, or failed only by rounding. A margin of
/// exactly zero is no rounding: there the condition's own strictness decides.
pub fn nearly_holds(tape: &Tape, root: usize) -> bool {
    tape.holds(root) || (-TOUCH..0.0).contains(&tape.value(root))
}

/// Draws the states from which a run that needs a decoy may start.
pub fn secret_starts(problem: &Problem) -> Sampler {
    states_in(problem, Instance::is_secret_start)
}

/// Draws the states from which a decoy may start.
pub fn decoy_starts(problem: &Problem) -> Sampler {
    states_in(problem, Instance::is_decoy_start)
}

fn states_in<'a>(problem: &'a Problem, set: fn(&mut Instance<'a>, &[Expr]) -> Cond) -> Sampler {
    let mut it = Instance::new(problem);
    let x = it.declare(&problem.states, "");
    let set = set(&mut it, &x);
    Sampler::new(&it.graph, &it.variables, set)
}
