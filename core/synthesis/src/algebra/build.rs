//! Small formulas and conditions that the graph has no word for.

use opacert_model::{Cond, Expr, Graph, Rational, Relation};

pub fn plus(graph: &mut Graph, value: Expr, more: impl Into<Rational>) -> Expr {
    graph.sum(vec![(Rational::ONE, value)], more.into())
}

pub fn total(graph: &mut Graph, terms: impl IntoIterator<Item = Expr>) -> Expr {
    let terms = terms.into_iter().map(|term| (Rational::ONE, term));
    graph.sum(terms.collect(), Rational::ZERO)
}

pub fn at_most(graph: &mut Graph, value: Expr, limit: i64) -> Cond {
    let room = graph.sum(vec![(-Rational::ONE, value)], limit.into());
    graph.compare(room, Relation::AtLeast)
}

pub fn at_least(graph: &mut Graph, value: Expr, limit: i64) -> Cond {
    let lead = plus(graph, value, -limit);
    graph.compare(lead, Relation::AtLeast)
}

pub fn is_below(graph: &mut Graph, variable: usize, limit: Rational) -> Cond {
    let variable = graph.variable(variable);
    let room = graph.sum(vec![(-Rational::ONE, variable)], limit);
    graph.compare(room, Relation::Above)
}

pub fn implies(graph: &mut Graph, premise: Cond, conclusion: Cond) -> Cond {
    let ways = vec![graph.not(premise), conclusion];
    graph.any(ways)
}

pub fn choose_all(graph: &mut Graph, when: Cond, then: &[Expr], otherwise: &[Expr]) -> Vec<Expr> {
    then.iter().zip(otherwise).map(|(then, other)| graph.choose(when, *then, *other)).collect()
}
