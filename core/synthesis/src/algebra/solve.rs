//! A formula as a function of one variable.

use opacert_model::{Expr, Graph, Id, Node, Rational};
use rustc_hash::FxHashMap;

use super::rewrite;

/// `gain · variable + rest`, where neither part mentions the variable.
#[derive(Clone, Copy)]
pub struct Slope {
    pub gain: Expr,
    pub rest: Expr,
}

/// The formula as an affine function of the variable, if it is one and depends on it.
/// With `unsaturated`, a `max` of which one part alone depends on the variable counts as that part.
pub fn slope_in(
    graph: &mut Graph,
    value: Expr,
    variable: usize,
    unsaturated: bool,
) -> Option<Slope> {
    let [zero, one] = [Rational::ZERO, Rational::ONE].map(|number| graph.constant(number));
    // The gain and the rest of each subterm that depends on the variable, if it is affine in it.
    let mut moving: FxHashMap<Id, Option<[Expr; 2]>> = FxHashMap::default();
    for id in graph.reachable([value.0]) {
        let mut children = graph.node(id).children();
        children.retain(|child| moving.contains_key(child));
        let split = |term: Expr| *moving.get(&term.0).unwrap_or(&Some([zero, term]));
        let parts = match (graph.node(id).clone(), &children[..]) {
            (Node::Variable(index), _) if index == variable => Some([one, zero]),
            (_, []) => continue,
            (Node::Sum(terms, constant), _) => {
                let mut sum = |part: usize, constant| {
                    let terms =
                        terms.iter().map(|(by, term)| Some((by.clone(), split(*term)?[part])));
                    Some(graph.sum(terms.collect::<Option<_>>()?, constant))
                };
                sum(0, Rational::ZERO).zip(sum(1, constant)).map(Into::into)
            }
            (Node::Product(a, b), [only]) => {
                let factor = if a.0 == *only { b } else { a };
                moving[only].map(|parts| parts.map(|part| graph.product(factor, part)))
            }
            (Node::Max(_), [only]) if unsaturated => moving[only],
            _ => None,
        };
        moving.insert(id, parts);
    }
    let [gain, rest] = (*moving.get(&value.0)?)?.map(|part| rewrite(graph, part, &[]));
    (gain != zero).then_some(Slope { gain, rest })
}

/// The gain and the rest, if the gain is a number.
pub fn constant_slope(graph: &mut Graph, value: Expr, variable: usize) -> Option<(Rational, Expr)> {
    let Slope { gain, rest } = slope_in(graph, value, variable, false)?;
    Some((graph.as_constant(gain)?.clone(), rest))
}

/// That gain alone, which is zero if the formula does not mention the variable.
pub fn gain(graph: &mut Graph, value: Expr, variable: usize) -> Option<Rational> {
    if !graph.variables_in([value.0]).contains(&variable) {
        return Some(Rational::ZERO);
    }
    constant_slope(graph, value, variable).map(|(gain, _)| gain)
}
