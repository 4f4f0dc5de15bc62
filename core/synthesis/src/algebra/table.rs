//! A table as a formula.

use std::collections::BTreeSet;

use opacert_model::{Expr, Graph, Rational, Relation};

/// A decision tree over the variables that gives each row's value at its key, and anything
/// elsewhere. There is at least one row, and no two keys are equal.
pub fn lookup(graph: &mut Graph, variables: &[usize], rows: Vec<(Vec<Rational>, Expr)>) -> Expr {
    let disorder = |rows: Vec<&(_, Expr)>| {
        rows.len() * (rows.iter().map(|(_, value)| value).collect::<BTreeSet<_>>().len() - 1)
    };
    if rows.iter().all(|(_, value)| *value == rows[0].1) {
        return rows[0].1;
    }
    let at_the_median = |column: usize| {
        let levels: BTreeSet<&Rational> = rows.iter().map(|(key, _)| &key[column]).collect();
        let edge = *levels.iter().nth(levels.len() / 2).filter(|_| levels.len() > 1)?;
        let (below, rest) = rows.iter().partition(|(key, _)| key[column] < *edge);
        Some((disorder(below) + disorder(rest), column, edge.clone()))
    };
    let best = (0..variables.len()).filter_map(at_the_median).min();
    let (_, column, edge) = best.expect("two keys differ somewhere");
    let (below, rest) = rows.into_iter().partition(|(key, _)| key[column] < edge);
    let [below, rest] = [below, rest].map(|half| lookup(graph, variables, half));
    let (edge, variable) = (graph.constant(edge), graph.variable(variables[column]));
    let is_below = graph.relate(edge, Relation::Above, variable);
    graph.choose(is_below, below, rest)
}
