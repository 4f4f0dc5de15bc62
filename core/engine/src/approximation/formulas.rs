//! Which states an integrator steps without any error, told from the formulas and not from samples of runs.

use std::collections::HashMap;

use fastrand::Rng;
use opacert_model::{Expr, Function, Graph, Id, Node, Problem, Rational};

use super::measure::common_starts;
use super::unseen::differences;

/// Polynomials up to this degree are compared by their values, which are then short enough to be exact.
const MOST_DEGREE: i64 = 6;
/// They are compared at so many points, each of whose coordinates is drawn from so many integers.
const POINTS: (usize, i64) = (4, 1 << 16);

/// For each state, whether the model's step may be another function than the reference's. A state
/// that every run starts and keeps at one value counts as that value.
pub fn steps_differ(problems: [&Problem; 2]) -> Vec<bool> {
    let (mut resting, variables) = (common_starts(problems[0]), problems[0].decoy_variable(0));
    loop {
        let mut graph = Graph::default();
        let argument = |index: usize| match resting.get(index) {
            Some(Some(value)) => graph.constant(value.clone()),
            _ => graph.variable(index),
        };
        let arguments = Vec::from_iter((0..variables).map(argument));
        let [coarse, fine] =
            problems.map(|it| graph.import_values(&it.graph, &it.dynamics, &arguments));
        let mut has_settled = true;
        for (state, value) in resting.iter_mut().enumerate() {
            let moves = [coarse[state], fine[state]] != [arguments[state]; 2];
            has_settled &= value.take_if(|_| moves).is_none();
        }
        if has_settled {
            let low = of_low_degree(&graph, coarse.iter().chain(&fine));
            let differ = |(a, b): (&Expr, &Expr)| {
                let are_low = low.contains_key(&a.0) && low.contains_key(&b.0);
                a != b && !(are_low && are_one_polynomial(&graph, [*a, *b], variables))
            };
            return coarse.iter().zip(&fine).map(differ).collect();
        }
    }
}

/// The parts of these values that are polynomials of a low degree, each with a bound on it.
fn of_low_degree<'a>(graph: &Graph, values: impl Iterator<Item = &'a Expr>) -> HashMap<Id, i64> {
    let mut degrees = HashMap::new();
    for id in graph.reachable(values.map(|it| it.0)) {
        let node = graph.node(id);
        let parts = node.children().into_iter().map(|it| degrees.get(&it).copied());
        let Some(parts) = parts.collect::<Option<Vec<i64>>>() else { continue };
        let degree = match node {
            Node::Constant(_) => Some(0),
            Node::Variable(_) => Some(1),
            Node::Sum(..) | Node::Hold(_) => parts.into_iter().max(),
            Node::Product(..) => Some(parts.iter().sum()),
            Node::Apply(Function::Power(exponent), _) => {
                exponent.to_integer().and_then(|it| it.checked_mul(parts[0]))
            }
            _ => None,
        };
        degrees.extend(degree.filter(|it| (0..=MOST_DEGREE).contains(it)).map(|it| (id, it)));
    }
    degrees
}

/// The test of Schwartz and Zippel: two that differ agree at a random point with a chance of at most
/// their degree over the number of integers.
fn are_one_polynomial(graph: &Graph, [a, b]: [Expr; 2], variables: usize) -> bool {
    let mut rng = Rng::with_seed(0);
    (0..POINTS.0).all(|_| {
        let point = Vec::from_iter((0..variables).map(|_| Rational::from(rng.i64(0..POINTS.1))));
        differences([(graph, &[a]), (graph, &[b])], &point)
            .is_some_and(|it| it[0].as_point().is_some_and(Rational::is_zero))
    })
}
