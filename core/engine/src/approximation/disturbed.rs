//! The model with any error of some size in each step.
//!
//! Each error is a further input, and has a spare one beside it that moves nothing.

use opacert_model::{
    Certificate, Evidence, Expr, Flow, Graph, Interval, Obligation, Problem, Rational, Variable,
    Witness,
};

use super::invariance::Wall;
use super::retrial::SAFETY;

/// Each step is off in each state by up to several times its `errors`. `None` if one is not finite, or is that of a mode.
pub fn problem(model: &Problem, errors: &[f64]) -> Option<Problem> {
    let mut problem = model.clone();
    for (state, error) in errors.iter().enumerate().filter(|(_, error)| **error != 0.0) {
        let Variable { name, values: None, .. } = &model.states[state] else { return None };
        let size = Rational::from_f64(SAFETY * error)?.round_up(8);
        let own = problem.graph.variable(problem.input_variable(problem.inputs.len()));
        for copy in ["", "_hat"] {
            let range = Interval::between(-Rational::ONE, Rational::ONE);
            problem.inputs.push(Variable::within(format!("{name}{copy}[error]"), range));
            problem.observed.push(false);
        }
        let terms = vec![(Rational::ONE, problem.dynamics[state]), (size, own)];
        problem.dynamics[state] = problem.graph.sum(terms, Rational::ZERO);
    }
    Some(problem)
}

/// The certificate's decoy as a flowpipe. Its errors are the secret run's spare inputs, so that it
/// has no say in them.
pub fn flowpipe([model, problem]: [&Problem; 2], certificate: &Certificate) -> Evidence {
    let mut graph = Graph::default();
    let first = 0..model.decoy_variable(0);
    let places = first.chain(problem.decoy_variable(0)..=problem.step_variable());
    let variables: Vec<Expr> = places.map(|index| graph.variable(index)).collect();
    let mut moved = |values: &[Expr]| graph.import_values(&certificate.graph, values, &variables);
    let (decoy_start, mut decoy_input) =
        (moved(&certificate.decoy_start), moved(&certificate.decoy_input));
    let barrier = match certificate.is_flowpipe {
        true => moved(&[certificate.barrier])[0],
        false => graph.constant(Rational::ONE),
    };
    for own in (model.decoy_variable(0)..problem.decoy_variable(0)).step_by(2) {
        decoy_input.extend([graph.variable(own + 1); 2]);
    }
    let (transient, is_flowpipe) = (None, true);
    Evidence::Certificate(Certificate {
        graph,
        barrier,
        decoy_start,
        decoy_input,
        transient,
        is_flowpipe,
    })
}

/// Lets a decoy end at walls that no real one crosses. The real pairs are still among the flow's runs.
pub fn excuse(flow: &mut Flow, walls: &[Wall]) {
    for wall in walls {
        let (next, at) =
            (flow.step.next[flow.drawn + wall.state], flow.graph.constant(wall.at.clone()));
        let stays = (Obligation::DecoyStays, wall.is_inside(&mut flow.graph, next, at));
        flow.step.required.retain(|it| *it != stays);
    }
}

/// The same run, with no errors of its own. Its decoys may choose theirs.
pub fn witness(problem: &Problem, witness: &Witness) -> Witness {
    let mut witness = witness.clone();
    witness.inputs.iter_mut().for_each(|input| input.resize(problem.inputs.len(), Rational::ZERO));
    witness
}
