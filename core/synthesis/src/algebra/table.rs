//! A table as a formula.

use std::collections::BTreeSet;

use opacert_model::{Expr, Graph, Rational, Relation};

/// A decision tree over the variables that gives each row's value at its key, and anything
/// elsewhere. There is at least one row, and no two keys are equal.
pub fn lookup(graph: &mut Graph, variables: &[Expr], rows: &[(&[Rational], Expr)]) -> Expr {
    let kinds = |rows: &[(&[Rational], Expr)]| {
        rows.iter().map(|(_, value)| *value).collect::<BTreeSet<_>>().len()
    };
    if kinds(rows) == 1 {
        return rows[0].1;
    }
    let halves = |column: usize| {
        let levels: Vec<&Rational> =
            rows.iter().map(|(key, _)| &key[column]).collect::<BTreeSet<_>>().into_iter().collect();
        let edge = levels[levels.len() / 2];
        let (below, rest): (Vec<_>, Vec<_>) =
            rows.iter().copied().partition(|(key, _)| key[column] < *edge);
        (!below.is_empty()).then_some((column, edge, [below, rest]))
    };
    let disorder = |halves: &[Vec<_>; 2]| {
        halves.iter().map(|half| half.len() * (kinds(half) - 1)).sum::<usize>()
    };
    let best =
        (0..variables.len()).filter_map(halves).min_by_key(|(_, _, halves)| disorder(halves));
    let (column, edge, halves) = best.expect("two keys differ somewhere");
    let [below, rest] = halves.map(|half| lookup(graph, variables, &half));
    let edge = graph.constant(edge.clone());
    let is_below = graph.relate(edge, Relation::Above, variables[column]);
    graph.choose(is_below, below, rest)
}
