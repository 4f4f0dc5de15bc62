//! Small facts about a problem, and points of it.

use opacert_milp::implied_ranges;
use opacert_model::{
    Certificate, Cond, Expr, Instance, Limits, Node, Obligation, Problem, Variable,
};
use opacert_plant::{Domain, scattered};

/// The digits of the exact points at which errors are measured.
pub const DIGITS: usize = 12;

/// A few random points within the variables' usual ranges.
pub fn anywhere(problem: &Problem, variables: &[Variable]) -> Vec<Vec<f64>> {
    const POINTS: usize = 4;
    scattered(&Vec::from_iter(Domain::each(problem, variables).iter().map(|it| it.usual)), POINTS)
}

/// Of each state's range. A constant has none, so that any error in it is infinitely large.
/// For a state that lacks a bound it is the span that simulated runs cover, or else their size.
pub fn widths(problem: &Problem) -> Vec<f64> {
    let domains = Domain::each(problem, &problem.states);
    domains.iter().map(|domain| domain.span).collect()
}

/// Whether related pairs have bounds on the states that enter a nonlinear term of the step. With a
/// horizon, bounded starts will do.
pub fn stay_bounded(problem: &Problem, certificate: &Certificate) -> bool {
    if problem.is_bounded()
        || problem.horizon.is_some() && are_bounded(problem, Instance::is_secret_start)
    {
        return true;
    }
    let graph = &problem.graph;
    let mut terms = graph.reachable(problem.dynamics.iter().map(|next| next.0));
    terms.retain(|id| {
        !matches!(graph.node(*id), Node::Constant(_) | Node::Variable(_) | Node::Sum(..))
    });
    let states =
        graph.variables_in(terms).into_iter().filter_map(|index| problem.states.get(index));
    let mut names = states.flat_map(|state| [state.name.clone(), format!("{}_hat", state.name)]);
    let mut queries = certificate.obligations(problem).into_iter();
    queries.find(|query| query.obligation == Obligation::StepRelated).is_some_and(|query| {
        let ranges: Vec<_> = query.variables.iter().zip(implied_ranges(&query)).collect();
        names.all(|name| ranges.iter().any(|(it, range)| it.name == name && range.is_finite()))
    })
}

/// Whether a set of starts surely bounds each state.
pub fn are_bounded<'a>(
    problem: &'a Problem,
    starts: fn(&mut Instance<'a>, &[Expr]) -> Cond,
) -> bool {
    problem.is_bounded() || {
        let mut it = Instance::new(problem);
        let x = it.declare(&problem.states, "");
        let set = starts(&mut it, &x);
        implied_ranges(&it.query(Obligation::WellFormed, &[set], set)).iter().all(Limits::is_finite)
    }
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
