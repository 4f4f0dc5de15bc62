//! Rewrites of formulas and conditions that expose their bounds and even out their units.

use opacert_lp::Form;
use opacert_model::{Cond, Expr, Graph, Node, Rational, Relation};
use opacert_numeric::Region;
use opacert_numeric::decimal::significant;
use opacert_plant::spread;

use crate::tuning::STRICTNESS;

/// Each level may double the size of a condition.
const MOST_OPENED: usize = 4;

/// The same value with nested sums merged.
pub fn flattened(graph: &mut Graph, value: Expr) -> Expr {
    Form::of(graph, value).build(graph)
}

/// Writes `value` as `slope · (variable − root)`, if there is a constant slope other than zero.
pub fn solve_for(graph: &mut Graph, value: Expr, variable: usize) -> Option<(Rational, Expr)> {
    let mut rest = Form::of(graph, value);
    let slope = rest.weights.remove(&graph.variable(variable))?;
    if graph.variables_in(rest.weights.keys().map(|term| term.0)).contains(&variable) {
        return None;
    }
    let root = rest.scaled(&(-Rational::ONE / &slope)).build(graph);
    Some((slope, root))
}

/// The same condition with no `not`, and with `abs`, `min` and `max` turned into `and` and `or`.
pub fn unfolded(graph: &mut Graph, condition: Cond) -> Cond {
    Region::of(graph, condition)
        .build(graph, &mut |graph, value, relation| opened(graph, value, relation, MOST_OPENED))
}

fn opened(graph: &mut Graph, value: Expr, relation: Relation, depth: usize) -> Cond {
    let mut rest = Form::of(graph, value);
    let opens = depth > 0 && relation != Relation::Equal && rest.weights.len() <= 2 * MOST_OPENED;
    let largest = rest.weights.keys().find(|term| matches!(graph.node(term.0), Node::Max(_)));
    let Some(&term) = largest.filter(|_| opens) else { return graph.compare(value, relation) };
    let weight = rest.weights.remove(&term).unwrap_or_default();
    let cases = graph.node(term.0).children().into_iter().map(|part| {
        let value = rest.clone().plus(&weight, &Form::term(Expr(part))).build(graph);
        opened(graph, value, relation, depth - 1)
    });
    let cases = cases.collect();
    if weight.is_positive() { graph.any(cases) } else { graph.all(cases) }
}

/// Nearly the same condition, whose margin is a share of the way across the ranges, whatever the
/// units, and is below zero on the border of a strict comparison.
pub fn measured(graph: &mut Graph, condition: Cond, ranges: &[(f64, f64)]) -> Cond {
    Region::of(graph, condition).build(graph, &mut |graph, value, relation| {
        let scale = significant(spread(graph, value, ranges).recip(), 2);
        let (room, relation) = match relation {
            Relation::Above => (significant(STRICTNESS, 1), Relation::AtLeast),
            _ => (Rational::ZERO, relation),
        };
        let scaled = graph.sum(vec![(scale, value)], -room);
        graph.compare(scaled, relation)
    })
}
