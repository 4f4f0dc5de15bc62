//! Makes wanted inputs into inputs that the decoy may give.

use opacert_model::{Expr, Graph, Node, Rational, Relation};

use crate::algebra::{rewrite, rewrite_all, slope_in};
use crate::checks::Check;
use crate::numbers::simplest;
use crate::plant::Plant;
use crate::setting::Setting;

/// The most combinations of discrete inputs that a decoy compares at each step.
const MOST_OPTIONS: usize = 9;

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

/// Of all the values of the hidden discrete inputs, those that bring the decoy nearest to its anchor
/// in the given formulas of its state. Leaving the state set counts as far. Other inputs are copied.
pub fn best_option(
    setting: &mut Setting,
    anchor: &[Expr],
    aspects: &[(Expr, f64)],
) -> Option<Vec<Expr>> {
    let (plant, graph) = (setting.plant, &mut setting.graph);
    let mut options = vec![plant.input.clone()];
    for (index, input) in plant.inputs().enumerate().filter(|(_, input)| plant.is_hidden(*input)) {
        let Some(levels) = &plant.variables[input].values else { continue };
        let levels: Vec<Expr> = levels.iter().map(|level| graph.constant(level.clone())).collect();
        let with = |option: &Vec<Expr>, level: &Expr| {
            [&option[..index], &[*level], &option[index + 1..]].concat()
        };
        options = options
            .iter()
            .flat_map(|option| levels.iter().map(move |level| with(option, level)))
            .collect();
        if options.len() > MOST_OPTIONS {
            return None;
        }
    }
    if options.len() < 2 {
        return None;
    }
    let mut errors = Vec::new();
    for (aspect, size) in aspects {
        let wanted = rewrite(graph, *aspect, &plant.as_decoy_states(anchor));
        let wanted = rewrite(graph, wanted, &plant.as_states(&plant.secret.next));
        errors.push((simplest(0.7 / size, 1.4 / size), *aspect, wanted));
    }
    let outcome = |option: &Vec<Expr>| {
        let next =
            plant.as_decoy_states(&rewrite_all(graph, &plant.decoy.next, &plant.as_inputs(option)));
        let mut distances = Vec::new();
        for (weight, aspect, wanted) in &errors {
            let reached = rewrite(graph, *aspect, &next);
            let error =
                graph.sum(vec![(weight.clone(), reached), (-weight, *wanted)], Rational::ZERO);
            distances.push(graph.abs(error));
        }
        let stays = crate::algebra::rewrite_condition(graph, plant.decoy.is_state, &next);
        let is_input = crate::algebra::rewrite_condition(
            graph,
            plant.decoy.is_input,
            &plant.as_inputs(option),
        );
        (graph.max(distances), graph.all(vec![is_input, stays]))
    };
    let outcomes: Vec<_> = options.iter().map(outcome).collect();
    let mut chosen = options[options.len() - 1].clone();
    for (index, option) in options.iter().enumerate().rev().skip(1) {
        let (distance, is_open) = outcomes[index];
        let mut wins = vec![is_open];
        for (other, other_is_open) in &outcomes[index + 1..] {
            let ways =
                vec![graph.relate(*other, Relation::AtLeast, distance), graph.not(*other_is_open)];
            wins.push(graph.any(ways));
        }
        let wins = graph.all(wins);
        chosen = option
            .iter()
            .zip(chosen)
            .map(|(value, other)| graph.choose(wins, *value, other))
            .collect();
    }
    Some(rewrite_all(graph, &chosen, &[]))
}
