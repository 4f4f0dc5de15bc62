//! Makes wanted inputs into inputs that the decoy may give.

use opacert_model::{Expr, Graph, Node, Rational};

use crate::algebra::{rewrite, rewrite_all, slope_in};
use crate::checks::Check;

use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

/// The inputs, each clamped by the limits that the input set puts on it alone.
pub fn within_limits(subproblem: &mut Subproblem, wanted: Vec<Expr>) -> Vec<Expr> {
    let excesses: Vec<Expr> =
        subproblem.checks.input.iter().rev().map(|check| check.excess).collect();
    clamped(subproblem.plant, &mut subproblem.graph, wanted, &excesses)
}

/// The inputs, clamped so that the decoy's next state passes those checks that one input decides.
pub fn clear_of_walls(
    subproblem: &mut Subproblem,
    wanted: Vec<Expr>,
    walls: &[Check],
) -> Vec<Expr> {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let walls: Vec<Expr> = walls.iter().map(|check| check.excess).collect();
    let excesses = rewrite_all(graph, &walls, &plant.as_decoy_states(&plant.decoy.next));
    clamped(plant, graph, wanted, &excesses)
}

fn clamped(
    plant: &PlantPair,
    graph: &mut Graph,
    mut inputs: Vec<Expr>,
    excesses: &[Expr],
) -> Vec<Expr> {
    let steerable = plant.steerable();
    for excess in excesses {
        let mut mentioned = graph.variables_in([excess.0]);
        mentioned.retain(|variable| steerable.contains(variable));
        // Of several inputs under one limit, the last gives way.
        let Some(&input) = mentioned.last() else { continue };
        let index = input - plant.inputs().start;
        let others: Vec<_> =
            plant.as_inputs(&inputs).into_iter().filter(|(other, _)| *other != input).collect();
        inputs[index] = clamped_by(graph, inputs[index], *excess, input, &others);
    }
    rewrite_all(graph, &inputs, &[])
}

/// A value for a variable, clamped so that the excess is at most zero if it is affine in that.
/// `bindings` give the excess's other variables.
pub fn clamped_by(
    graph: &mut Graph,
    value: Expr,
    excess: Expr,
    variable: usize,
    bindings: &[(usize, Expr)],
) -> Expr {
    let Some(slope) = slope_in(graph, excess, variable, false) else { return value };
    let Node::Constant(gain) = graph.node(slope.gain.0).clone() else { return value };
    let rest = rewrite(graph, slope.rest, bindings);
    let edge = graph.scaled(-Rational::ONE / &gain, rest);
    if gain.is_positive() { graph.min(vec![value, edge]) } else { graph.max(vec![value, edge]) }
}
