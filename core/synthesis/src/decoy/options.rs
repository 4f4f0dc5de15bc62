//! Decoys that compare a few inputs at each step, and give the best.

use opacert_model::{Cond, Expr, Graph, Rational, Relation};
use opacert_numeric::decimal::simplest;

use super::steer::Priority;
use crate::algebra::{choose_all, implies, rewrite, rewrite_all, rewrite_condition};
use crate::subproblem::Subproblem;

pub const MOST_OPTIONS: usize = 9;

/// Formulas to choose from: how far off they are, and whether they may be chosen.
pub struct Choice {
    pub values: Vec<Expr>,
    pub distance: Expr,
    pub is_open: Cond,
}

/// The open choice of the least distance; of equal ones the first, and the last if none is open.
pub fn best(graph: &mut Graph, choices: &[Choice]) -> Option<Vec<Expr>> {
    let mut chosen = choices.last()?.values.clone();
    for (index, choice) in choices.iter().enumerate().rev().skip(1) {
        let mut wins = vec![choice.is_open];
        for other in &choices[index + 1..] {
            let ways = vec![
                graph.relate(other.distance, Relation::AtLeast, choice.distance),
                graph.not(other.is_open),
            ];
            wins.push(graph.any(ways));
        }
        let wins = graph.all(wins);
        chosen = choose_all(graph, wins, &choice.values, &chosen);
    }
    Some(rewrite_all(graph, &chosen, &[]))
}

/// The largest difference between two states in the outputs, or in the states that inputs drive.
pub fn distance(subproblem: &mut Subproblem, priority: Priority, states: [&[Expr]; 2]) -> Expr {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let is_driven = |state: &usize| plant.inputs().any(|it| plant.reads[*state].contains(&it));
    let aspect = |state: usize| (plant.decoy.state[state], plant.width(state));
    let mut aspects: Vec<(Expr, f64)> = plant.states().filter(is_driven).map(aspect).collect();
    if priority == Priority::Outputs || aspects.is_empty() {
        let sizes = subproblem.checks.distance.iter().step_by(2).map(|check| check.scale);
        aspects = plant.decoy.outputs.iter().copied().zip(sizes).collect();
    }
    let difference = |(aspect, size): &(Expr, f64)| {
        let weight = simplest(0.7 * aspects[0].1 / size, 1.4 * aspects[0].1 / size);
        let [a, b] = states.map(|state| rewrite(graph, *aspect, &plant.as_decoy_states(state)));
        let difference = graph.sum(vec![(weight.clone(), a), (-weight, b)], Rational::ZERO);
        graph.abs(difference)
    };
    let differences = aspects.iter().map(difference).collect();
    graph.max(differences)
}

/// The option that brings the decoy nearest to its anchor, of those that it may give and that
/// keep it in the state set, and non-secret if it has to be.
pub fn best_option(
    subproblem: &mut Subproblem,
    anchor: &[Expr],
    priority: Priority,
    options: Vec<Vec<Expr>>,
) -> Option<Vec<Expr>> {
    if !(2..=MOST_OPTIONS).contains(&options.len()) {
        return None;
    }
    let plant = subproblem.plant;
    let after = plant.as_states(&plant.secret.next);
    let wanted = rewrite_all(&mut subproblem.graph, anchor, &after);
    let choice = |values: Vec<Expr>| {
        let graph = &mut subproblem.graph;
        let next = rewrite_all(graph, &plant.decoy.next, &plant.as_inputs(&values));
        let is_set =
            |(own, value): (&Expr, &Expr)| own == value || graph.as_constant(*value).is_some();
        let is_switch = plant.input.iter().zip(&values).all(is_set);
        let mut needs = Vec::new();
        if plant.masks() {
            needs.push(implies(graph, plant.secret.on_its_side, plant.decoy.on_its_side));
        }
        // Inputs that are clamped into their limits need no test, which rounding would fail.
        needs.extend(is_switch.then_some(plant.decoy.is_state));
        let (needs, then) =
            (graph.all(needs), [after.clone(), plant.as_decoy_states(&next)].concat());
        let mut needs = vec![rewrite_condition(graph, needs, &then)];
        if is_switch {
            needs.push(rewrite_condition(graph, plant.decoy.is_input, &plant.as_inputs(&values)));
        }
        let is_open = graph.all(needs);
        Choice { distance: distance(subproblem, priority, [&next, &wanted]), is_open, values }
    };
    let choices: Vec<Choice> = options.into_iter().map(choice).collect();
    best(&mut subproblem.graph, &choices)
}
