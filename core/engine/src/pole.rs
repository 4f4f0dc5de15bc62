//! Finds where a divisor is zero at no rational point, as in `tan(x)` or `1/(x^2 - 2)`.

use std::collections::HashMap;

use fastrand::Rng;
use opacert_model::{Cond, Evaluation, Expr, Interval, Node, PRECISION, Query, Rational, Relation};
use opacert_numeric::{Sampler, Tape};
use opacert_plant::{enclosures, exact_point, switches};

const SAMPLES: usize = 64;
const HALVINGS: usize = 24;
const DIGITS: usize = 6;

/// A small box within the premise, in which a value that must not be zero surely is: it is
/// continuous there, and its sign differs at two corners.
pub fn find(query: &Query) -> Option<Vec<Interval>> {
    let graph = &query.graph;
    let divisors = graph.reachable([query.conclusion.0]).into_iter().filter_map(|id| {
        let Node::Not(zero) = graph.node(id) else { return None };
        let Node::Compare(value, Relation::Equal) = graph.node(zero.0) else { return None };
        Some((*value, *zero))
    });
    let divisors = Some(Vec::from_iter(divisors)).filter(|divisors| !divisors.is_empty())?;
    let mut sampler = Sampler::new(graph, &query.variables, query.premise).far_reaching();
    let mut rng = Rng::with_seed(0);
    let points: Vec<_> = (0..SAMPLES).filter_map(|_| sampler.sample(&mut rng, 0.3)).collect();
    divisors.into_iter().find_map(|(divisor, zero)| {
        let mut tape = Tape::new(graph, [divisor.0]);
        let mut is_above = |point: &&Vec<f64>| tape.run(point).value(0) > 0.0;
        let first = is_above(&points.first()?);
        points.iter().any(|point| is_above(&point) != first).then_some(())?;
        let at_zero = supposing(query, zero);
        let mut conclusion = Tape::new(&at_zero.graph, [at_zero.conclusion.0]);
        let needing_it = points.iter().filter(|point| !conclusion.run(point).holds(0));
        let (above, below): (Vec<_>, Vec<_>) = needing_it.partition(is_above);
        let exact = |point: &[f64]| exact_point(&query.variables, point, DIGITS);
        above
            .into_iter()
            .zip(below)
            .find_map(|(a, b)| narrow(&at_zero, divisor, exact(a)?, exact(b)?))
    })
}

/// The query with what its conclusion is wherever a condition holds. Only the conclusion's own logic
/// is looked at, and nothing inside its comparisons.
fn supposing(query: &Query, condition: Cond) -> Query {
    let (mut graph, mut new) = (query.graph.clone(), HashMap::new());
    new.insert(condition.0, graph.truth(true).0);
    for id in query.graph.reachable([query.conclusion.0]) {
        if let node @ (Node::All(_) | Node::Any(_) | Node::Not(_)) = query.graph.node(id) {
            let rebuilt = graph.rebuilt(node, |part| new.get(&part).copied().unwrap_or(part));
            new.insert(id, rebuilt);
        }
    }
    Query {
        graph,
        conclusion: new.get(&query.conclusion.0).map_or(query.conclusion, |id| Cond(*id)),
        ..query.clone()
    }
}

/// Brings a point where the divisor is positive together with one where it is negative. The query is
/// the one that supposes it to be zero.
fn narrow(
    query: &Query,
    divisor: Expr,
    mut above: Vec<Rational>,
    mut below: Vec<Rational>,
) -> Option<Vec<Interval>> {
    let is_positive = |point: &[Rational]| {
        let value = enclosures(&query.graph, &[divisor], point, PRECISION)?.pop()?;
        (!value.contains(&Rational::ZERO)).then(|| value.lower.is_positive())
    };
    if !is_positive(&above)? || is_positive(&below)? {
        return None;
    }
    // Copy one coordinate at a time until the sign turns; the two then differ in that one alone.
    let axis = (0..above.len()).find(|&axis| {
        let before = above.clone();
        above[axis] = below[axis].clone();
        let turned = is_positive(&above) != Some(true);
        if turned {
            below = std::mem::replace(&mut above, before);
        }
        turned
    })?;
    for _ in 0..HALVINGS {
        let span = Interval::between(above[axis].clone(), below[axis].clone());
        let mut middle = above.clone();
        middle[axis] = Rational::from_f64_rounded(span.middle().to_f64(), DIGITS + 2)?;
        let side = if is_positive(&middle)? { &mut above } else { &mut below };
        *side = middle;
    }
    let turns = !is_positive(&below)?;
    let sides = above.into_iter().zip(below).map(|(a, b)| Interval::between(a, b));
    let sides: Vec<_> = sides.collect();
    let roots = [query.premise.0, query.conclusion.0, divisor.0];
    let over_box = Evaluation::new(&query.graph, &roots, &sides, PRECISION);
    let is_settled = |switch| {
        over_box.truth(Cond(switch)).is_some()
            || over_box.value(Expr(switch)).and_then(Interval::as_point).is_some()
    };
    let sure = over_box.truth(query.premise) == Some(true)
        && over_box.truth(query.conclusion) == Some(false)
        && over_box.value(divisor).is_some()
        && switches(&query.graph, [divisor.0]).into_iter().all(is_settled);
    (turns && sure).then_some(sides)
}
