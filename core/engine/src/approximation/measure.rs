//! Small facts about a problem, and points of it.

use opacert_milp::implied_ranges;
use opacert_model::{
    Certificate, Cond, Expr, Function, Graph, Instance, Limits, Node, Obligation, Problem, Query,
    Rational, Variable,
};
use opacert_numeric::Sampler;
use opacert_plant::{Domain, formulas, scattered};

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
    let states = nonlinear_states(problem).into_iter().map(|index| &problem.states[index]);
    let mut names = states.flat_map(|state| [state.name.clone(), format!("{}_hat", state.name)]);
    let mut queries = certificate.obligations(problem).into_iter();
    queries.find(|query| query.obligation == Obligation::StepRelated).is_some_and(|query| {
        let ranges: Vec<_> = query.variables.iter().zip(implied_ranges(&query)).collect();
        names.all(|name| ranges.iter().any(|(it, range)| it.name == name && range.is_finite()))
    })
}

/// A set of starts, as an [`Instance`] has it.
pub type Starts<'a> = fn(&mut Instance<'a>, &[Expr]) -> Cond;

/// Whether a set of starts surely bounds each state.
pub fn are_bounded<'a>(problem: &'a Problem, starts: Starts<'a>) -> bool {
    problem.is_bounded() || within(problem, starts).variables.iter().all(|it| it.range.is_finite())
}

/// For each state, the value at which every secret run and every decoy starts, if there plainly is one.
pub fn common_starts(problem: &Problem) -> Vec<Option<Rational>> {
    let [secret, decoy] = [Instance::is_secret_start, Instance::is_decoy_start].map(|starts| {
        let mut set = within(problem, starts);
        // Only an end that is missing is looked for.
        set.variables.iter_mut().for_each(|it| it.range = Limits { lower: None, upper: None });
        implied_ranges(&set)
    });
    let common = |(own, other): (Limits, Limits)| own.as_point().filter(|_| own == other).cloned();
    secret.into_iter().zip(decoy).map(common).collect()
}

/// Draws from all of the set, however far from the usual states its own bounds let it reach.
pub fn sampler<'a>(problem: &'a Problem, starts: Starts<'a>) -> Sampler {
    let set = within(problem, starts);
    Sampler::new(&set.graph, &set.variables, set.premise)
}

/// A query whose premise is the set, and whose variables have the bounds that it implies.
fn within<'a>(problem: &'a Problem, starts: Starts<'a>) -> Query {
    let mut it = Instance::new(problem);
    let x = it.declare(&problem.states, "");
    let set = starts(&mut it, &x);
    let mut query = it.query(Obligation::WellFormed, &[set], set);
    let ranges = implied_ranges(&query);
    query.variables.iter_mut().zip(ranges).for_each(|(variable, range)| variable.range = range);
    query
}

/// The states that enter a nonlinear term of the step.
pub fn nonlinear_states(problem: &Problem) -> Vec<usize> {
    let graph = &problem.graph;
    let mut terms = graph.reachable(problem.dynamics.iter().map(|next| next.0));
    terms.retain(|id| {
        !matches!(graph.node(*id), Node::Constant(_) | Node::Variable(_) | Node::Sum(..))
    });
    graph.variables_in(terms).into_iter().filter(|index| *index < problem.states.len()).collect()
}

/// Whether they have a kink, a jump or a root.
pub fn is_rough(graph: &Graph, values: &[Expr]) -> bool {
    graph.reachable(values.iter().map(|it| it.0)).into_iter().any(|id| match graph.node(id) {
        Node::Apply(Function::Power(exponent), _) => !exponent.is_integer(),
        node => matches!(node, Node::Max(_) | Node::If(..) | Node::Apply(Function::Floor, _)),
    })
}

/// In the step and the outputs. They are what makes a proof hard.
pub fn nonlinear_nodes(problem: &Problem) -> usize {
    let nodes = problem.graph.reachable(formulas(problem));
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
