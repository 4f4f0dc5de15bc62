//! Makes wanted inputs into inputs that the decoy may give.

use std::ops::Range;

use opacert_model::{Expr, Graph, Rational};

use crate::algebra::{constant_slope, rewrite, rewrite_all};
use crate::checks::Check;
use crate::subproblem::Subproblem;

/// The inputs, each clamped by the limits that the input set puts on it alone.
pub fn within_limits(subproblem: &mut Subproblem, wanted: Vec<Expr>) -> Vec<Expr> {
    let excesses: Vec<Expr> =
        subproblem.checks.input.iter().rev().map(|check| check.excess).collect();
    let plant = subproblem.plant;
    clamped(&mut subproblem.graph, plant.inputs(), &plant.steerable(), wanted, &excesses)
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
    clamped(graph, plant.inputs(), &plant.steerable(), wanted, &excesses)
}

/// Values for some variables, with the movable ones clamped by each excess that is affine in one.
pub fn clamped(
    graph: &mut Graph,
    variables: Range<usize>,
    movable: &[usize],
    mut values: Vec<Expr>,
    excesses: &[Expr],
) -> Vec<Expr> {
    for excess in excesses {
        // Of several variables under one limit, the last gives way.
        let mentioned = graph.variables_in([excess.0]);
        let Some(last) = mentioned.into_iter().rfind(|it| movable.contains(it)) else { continue };
        let others = variables.clone().zip(values.iter().copied());
        let others: Vec<_> = others.filter(|(other, _)| *other != last).collect();
        let value = &mut values[last - variables.start];
        *value = clamped_by(graph, *value, *excess, last, &others);
    }
    rewrite_all(graph, &values, &[])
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
    let Some((gain, rest)) = constant_slope(graph, excess, variable) else { return value };
    let rest = rewrite(graph, rest, bindings);
    let edge = graph.scaled(-Rational::ONE / &gain, rest);
    if gain.is_positive() { graph.min(vec![value, edge]) } else { graph.max(vec![value, edge]) }
}
