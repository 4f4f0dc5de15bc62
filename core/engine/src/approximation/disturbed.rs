//! The model with any error of some size in each step, and a decoy that must work whatever those are.

use opacert_model::{Certificate, Evidence, Expr, Interval, Problem, Rational, Variable};

/// The problem in which each step of either run is off in each state by up to its `errors`, and the
/// certificate's decoy as a flowpipe for it. `None` if one is not finite, or is that of a mode.
///
/// Each error is a further input. The secret run is moved by one, and the decoy by another that the
/// secret run chooses too, so that the decoy has no say in its own.
pub fn by(
    model: &Problem,
    certificate: &Certificate,
    errors: &[f64],
) -> Option<(Problem, Evidence)> {
    let (mut problem, mut graph) = (model.clone(), opacert_model::Graph::default());
    let mut decoys_errors = Vec::new();
    for (state, error) in errors.iter().enumerate().filter(|(_, error)| **error != 0.0) {
        let Variable { name, values: None, .. } = &model.states[state] else { return None };
        let size = Rational::from_f64(*error)?.round_up(8);
        let own = problem.input_variable(problem.inputs.len());
        for copy in ["", "_hat"] {
            let range = Interval::between(-Rational::ONE, Rational::ONE);
            problem.inputs.push(Variable::within(format!("{name}{copy}[error]"), range));
            problem.observed.push(false);
            decoys_errors.push(graph.variable(own + 1));
        }
        let terms =
            vec![(Rational::ONE, problem.dynamics[state]), (size, problem.graph.variable(own))];
        problem.dynamics[state] = problem.graph.sum(terms, Rational::ZERO);
    }

    let first = 0..model.decoy_variable(0);
    let places = first.chain(problem.decoy_variable(0)..=problem.step_variable());
    let variables: Vec<Expr> = places.map(|index| graph.variable(index)).collect();
    let mut moved = |values: &[Expr]| graph.import_values(&certificate.graph, values, &variables);
    let decoy_start = moved(&certificate.decoy_start);
    let decoy_input = [moved(&certificate.decoy_input), decoys_errors].concat();
    let barrier = match certificate.is_flowpipe {
        true => moved(&[certificate.barrier])[0],
        false => graph.constant(Rational::ONE),
    };
    let followed = Certificate {
        graph,
        barrier,
        decoy_start,
        decoy_input,
        transient: None,
        is_flowpipe: true,
    };
    Some((problem, Evidence::Certificate(followed)))
}
