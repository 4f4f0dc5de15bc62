//! When the decoys of a witness are followed in a flowpipe, and not unrolled.

use opacert_model::{Problem, Witness};
use opacert_plant::formulas;

/// From so many steps on a flowpipe is worth a try, and from so many it is tried first.
const STEPS: (usize, usize) = (4, 24);
/// It is also first where the unrolled query has more than so many terms that are not linear.
const TERMS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Following {
    Never,
    /// Once the unrolled query has held out. The solvers can check that one, and a decoy refutes it.
    Second,
    First,
}

impl Following {
    pub fn of(problem: &Problem, witness: &Witness) -> Self {
        match (witness.inputs.len(), curved_terms(problem, witness)) {
            (_, terms) if terms > TERMS => Self::First,
            (steps, terms) if terms == 0 || steps < STEPS.0 => Self::Never,
            (steps, _) if steps < STEPS.1 => Self::Second,
            _ => Self::First,
        }
    }
}

/// About how many terms of the unrolled query are not linear.
pub fn curved_terms(problem: &Problem, witness: &Witness) -> usize {
    let nodes = problem.graph.reachable(formulas(problem));
    let curved = nodes.into_iter().filter(|id| problem.graph.node(*id).is_curved());
    curved.count() * witness.inputs.len()
}
