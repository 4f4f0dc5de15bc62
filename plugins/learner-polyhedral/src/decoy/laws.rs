//! Makes wanted inputs into inputs that the decoy may give.

use opacert_model::{Expr, Graph, Node, Rational};

use crate::algebra::{rewrite, rewrite_all, slope_in};
use crate::checks::Check;

use crate::plant::Plant;
use crate::setting::Setting;

/// The inputs, each clamped by the limits that the input set puts on it alone.
pub fn within_limits(setting: &mut Setting, wanted: Vec<Expr>) -> Vec<Expr> {
    let excesses: Vec<Expr> = setting.checks.input.iter().rev().map(|check| check.excess).collect();
    clamped(setting.plant, &mut setting.graph, wanted, &excesses)
}

/// The inputs, clamped so that the decoy's next state passes those checks that one input decides.
pub fn clear_of_walls(setting: &mut Setting, wanted: Vec<Expr>, walls: &[Check]) -> Vec<Expr> {
    let (plant, graph) = (setting.plant, &mut setting.graph);
    let walls: Vec<Expr> = walls.iter().map(|check| check.excess).collect();
    let excesses = rewrite_all(graph, &walls, &plant.as_decoy_states(&plant.decoy.next));
    clamped(plant, graph, wanted, &excesses)
}

fn clamped(
    plant: &Plant,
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
        let Some(slope) = slope_in(graph, *excess, input, false) else { continue };
        let Node::Constant(gain) = graph.node(slope.gain.0).clone() else { continue };
        let rest = rewrite(graph, slope.rest, &plant.as_inputs(&inputs));
        let edge = graph.scaled(-Rational::ONE / &gain, rest);
        let value = &mut inputs[input - plant.inputs().start];
        *value = if gain.is_positive() {
            graph.min(vec![*value, edge])
        } else {
            graph.max(vec![*value, edge])
        };
    }
    rewrite_all(graph, &inputs, &[])
}
