//! Small facts about a problem, and points of it.

use std::collections::BTreeSet;

use opacert_model::{Cond, Expr, Graph, Id, Instance, Node, Notion, Problem, Rational, Variable};

/// A few random points within the variables' ranges.
pub fn anywhere(variables: &[Variable]) -> Vec<Vec<f64>> {
    const POINTS: usize = 4;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut draw = |it: &Variable| it.range.lower.to_f64() + rng.f64() * it.range.width().to_f64();
    (0..POINTS).map(|_| variables.iter().map(&mut draw).collect()).collect()
}

/// The point in short exact numbers, with each mode at the nearest of its values.
pub fn exact_point(variables: &[Variable], point: &[f64]) -> Option<Vec<Rational>> {
    let values = variables.iter().zip(point).map(|(variable, value)| {
        let value = Rational::from_f64_rounded(*value, 12)?;
        let modes = variable.values.iter().flatten();
        Some(modes.min_by_key(|mode| (*mode - &value).abs()).cloned().unwrap_or(value))
    });
    values.collect()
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
    (it.problem.notion != Notion::InitialState).then(|| {
        let secret = it.set(sets.secret, x);
        let either = vec![it.graph.not(secret), it.set(sets.non_secret, decoy)];
        it.graph.any(either)
    })
}

/// The conditions of the `if`s in some formulas.
pub fn switches(graph: &Graph, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Cond> {
    let condition =
        |id| if let Node::If(condition, ..) = graph.node(id) { Some(*condition) } else { None };
    graph.reachable(roots).into_iter().filter_map(condition).collect()
}

/// Whether an output is seen exactly, so that no change in it is too small to matter.
pub fn is_seen_exactly(problem: &Problem) -> bool {
    (0..problem.outputs.len()).any(|output| problem.precision_of(output).is_zero())
}
