//! Rewrites of formulas and conditions that expose their bounds and even out their units.

use std::collections::BTreeMap;

use fastrand::Rng;
use opacert_model::{Cond, Expr, Graph, Node, Rational, Relation};
use opacert_numeric::Tape;

use crate::numbers::{STRICTNESS, significant};

/// Each level may double the size of a condition.
const MOST_OPENED: usize = 4;

/// A formula as a constant and a weighted sum of terms that are not sums.
pub fn terms(graph: &Graph, value: Expr) -> (Vec<(Rational, Expr)>, Rational) {
    let mut pending = BTreeMap::from([(value, Rational::ONE)]);
    let (mut found, mut constant) = (Vec::new(), Rational::ZERO);
    while let Some((term, weight)) = pending.pop_last() {
        match graph.node(term.0) {
            _ if weight.is_zero() => {}
            Node::Constant(value) => constant += weight * value,
            Node::Sum(parts, offset) => {
                constant += &weight * offset;
                for (factor, part) in parts {
                    *pending.entry(*part).or_default() += &weight * factor;
                }
            }
            _ => found.push((weight, term)),
        }
    }
    found.reverse();
    (found, constant)
}

/// The same value with nested sums merged.
pub fn flattened(graph: &mut Graph, value: Expr) -> Expr {
    let (terms, constant) = terms(graph, value);
    graph.sum(terms, constant)
}

/// Writes `value` as `slope · (variable − root)`, if there is a constant slope other than zero.
pub fn solve_for(graph: &mut Graph, value: Expr, variable: usize) -> Option<(Rational, Expr)> {
    let (mut rest, constant) = terms(graph, value);
    let unknown = graph.variable(variable);
    let (slope, _) = rest.remove(rest.iter().position(|(_, term)| *term == unknown)?);
    if graph.variables_in(rest.iter().map(|(_, term)| term.0)).contains(&variable) {
        return None;
    }
    let rest = rest.into_iter().map(|(weight, term)| (-weight / &slope, term)).collect();
    let root = graph.sum(rest, -constant / &slope);
    Some((slope, root))
}

/// The same condition with no `not`, and with `abs`, `min` and `max` turned into `and` and `or`.
pub fn unfolded(graph: &mut Graph, condition: Cond) -> Cond {
    rewrite(graph, condition, true, &mut |graph, value, relation| {
        opened(graph, value, relation, MOST_OPENED)
    })
}

fn opened(graph: &mut Graph, value: Expr, relation: Relation, depth: usize) -> Cond {
    let (mut rest, constant) = terms(graph, value);
    let largest = rest.iter().position(|(_, term)| matches!(graph.node(term.0), Node::Max(_)));
    let opens = depth > 0 && relation != Relation::Equal && rest.len() <= 2 * MOST_OPENED;
    let Some(position) = largest.filter(|_| opens) else { return graph.compare(value, relation) };
    let (weight, term) = rest.remove(position);
    let cases = graph.node(term.0).children().into_iter().map(|part| {
        let terms = rest.iter().cloned().chain([(weight.clone(), Expr(part))]).collect();
        let value = graph.sum(terms, constant.clone());
        opened(graph, value, relation, depth - 1)
    });
    let cases = cases.collect();
    if weight.is_positive() { graph.any(cases) } else { graph.all(cases) }
}

/// Nearly the same condition, whose margin is a share of the way across the ranges, whatever the
/// units, and is below zero on the border of a strict comparison.
pub fn measured(graph: &mut Graph, condition: Cond, ranges: &[(f64, f64)]) -> Cond {
    rewrite(graph, condition, true, &mut |graph, value, relation| {
        let scale = significant(spread(graph, value, ranges).recip(), 2);
        let (room, relation) = match relation {
            Relation::Above => (significant(STRICTNESS, 1), Relation::AtLeast),
            _ => (Rational::ZERO, relation),
        };
        let scaled = graph.sum(vec![(scale, value)], -room);
        graph.compare(scaled, relation)
    })
}

/// About how far a value moves from the middle of the ranges to a corner; 1 if it does not move.
pub fn spread(graph: &Graph, value: Expr, ranges: &[(f64, f64)]) -> f64 {
    let slopes = typical_slopes(graph, value, ranges);
    let moves = slopes.iter().zip(ranges).map(|(slope, (low, high))| slope * (high - low) / 2.0);
    Some(moves.sum::<f64>()).filter(|sum| sum.is_normal()).unwrap_or(1.0)
}

/// The mean size of each partial derivative over the ranges.
pub fn typical_slopes(graph: &Graph, value: Expr, ranges: &[(f64, f64)]) -> Vec<f64> {
    const POINTS: usize = 6;
    let (mut tape, mut rng) = (Tape::new(graph, [value.0]), Rng::with_seed(0));
    let mut means = vec![0.0; ranges.len()];
    for _ in 0..POINTS {
        let point: Vec<f64> = ranges.iter().map(|(a, b)| a + rng.f64() * (b - a)).collect();
        let mut gradient = vec![0.0; ranges.len()];
        tape.run(&point).backward([(0, 1.0)], &mut gradient);
        for (mean, slope) in means.iter_mut().zip(gradient).filter(|(_, slope)| slope.is_finite()) {
            *mean += slope.abs() / POINTS as f64;
        }
    }
    means
}

type Leaf<'a> = dyn FnMut(&mut Graph, Expr, Relation) -> Cond + 'a;

/// Pushes `not` into the comparisons, and has `leaf` build each of them.
fn rewrite(graph: &mut Graph, condition: Cond, holds: bool, leaf: &mut Leaf) -> Cond {
    let node = graph.node(condition.0).clone();
    match &node {
        Node::Not(inner) => rewrite(graph, *inner, !holds, leaf),
        Node::All(parts) | Node::Any(parts) => {
            let parts = parts.iter().map(|part| rewrite(graph, *part, holds, leaf)).collect();
            if matches!(node, Node::All(_)) == holds { graph.all(parts) } else { graph.any(parts) }
        }
        Node::Compare(value, relation) if holds => leaf(graph, *value, *relation),
        Node::Compare(value, relation) => {
            let negated = graph.negated(*value);
            match relation {
                Relation::AtLeast => leaf(graph, negated, Relation::Above),
                Relation::Above => leaf(graph, negated, Relation::AtLeast),
                Relation::Equal => {
                    let sides = [*value, negated].map(|side| leaf(graph, side, Relation::Above));
                    graph.any(sides.into())
                }
            }
        }
        _ => unreachable!("a condition is one of the nodes above"),
    }
}
