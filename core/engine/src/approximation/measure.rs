//! Small facts about a problem, and points of it.

use opacert_model::{Cond, Expr, Instance, Node, Problem, Variable};
use opacert_plant::{Domain, scattered};

/// The digits of the exact points at which errors are measured.
pub const DIGITS: usize = 12;

/// A few random points within the variables' ranges.
pub fn anywhere(variables: &[Variable]) -> Vec<Vec<f64>> {
    const POINTS: usize = 4;
    scattered(&Vec::from_iter(variables.iter().map(|it| Domain::of(it).usual)), POINTS)
}

/// Of each state's range. A constant has none, so that any error in it is infinitely large.
pub fn widths(problem: &Problem) -> Vec<f64> {
    problem.states.iter().map(|state| Domain::of(state).width()).collect()
}

/// In the step and the outputs. They are what makes a proof hard.
pub fn nonlinear_nodes(problem: &Problem) -> usize {
    let formulas = problem.dynamics.iter().chain(problem.outputs.iter().map(|it| &it.value));
    let nodes = problem.graph.reachable(formulas.map(|formula| formula.0));
    let nodes = nodes.into_iter().map(|id| problem.graph.node(id));
    nodes.filter(|it| !matches!(it, Node::Constant(_) | Node::Variable(_) | Node::Sum(..))).count()
}

/// That the decoy is not secret if the run is, under the notions that ask for it.
pub fn masks(it: &mut Instance, x: &[Expr], decoy: &[Expr]) -> Option<Cond> {
    let sets = &it.problem.sets;
    (!it.problem.notion.is_about_the_start()).then(|| {
        let secret = it.set(sets.secret, x);
        let either = vec![it.graph.not(secret), it.set(sets.non_secret, decoy)];
        it.graph.any(either)
    })
}

/// Whether an output is seen exactly, so that no change in it is too small to matter.
pub fn is_seen_exactly(problem: &Problem) -> bool {
    (0..problem.outputs.len()).any(|output| problem.precision_of(output).is_zero())
}
