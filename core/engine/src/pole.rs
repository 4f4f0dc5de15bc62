//! Finds where a divisor is zero at no rational point, as in `tan(x)` or `1/(x^2 - 2)`.

use fastrand::Rng;
use opacert_model::{Evaluation, Expr, Interval, Node, PRECISION, Query, Rational, Relation};
use opacert_numeric::{Sampler, Tape, conjuncts};
use opacert_plant::{enclosures, exact_point, switches};

const SAMPLES: usize = 64;
const HALVINGS: usize = 24;
const DIGITS: usize = 6;

/// A small box within the premise, in which a value that must not be zero surely is: it is
/// continuous there, and its sign differs at two corners.
pub fn find(query: &Query) -> Option<Vec<Interval>> {
    let graph = &query.graph;
    let divisors = conjuncts(graph, query.conclusion).into_iter().filter_map(|part| {
        let Node::Not(zero) = graph.node(part.0) else { return None };
        let Node::Compare(value, Relation::Equal) = graph.node(zero.0) else { return None };
        switches(graph, [value.0]).is_empty().then_some(*value)
    });
    let divisors = Some(Vec::from_iter(divisors)).filter(|divisors| !divisors.is_empty())?;
    let mut sampler = Sampler::new(graph, &query.variables, query.premise).far_reaching();
    let mut rng = Rng::with_seed(0);
    let points: Vec<_> = (0..SAMPLES).filter_map(|_| sampler.sample(&mut rng, 0.3)).collect();
    divisors.into_iter().find_map(|divisor| {
        let mut tape = Tape::new(graph, [divisor.0]);
        let (above, below): (Vec<_>, Vec<_>) =
            points.iter().partition(|point| tape.run(point).value(0) > 0.0);
        let exact = |point: &[f64]| exact_point(&query.variables, point, DIGITS);
        above.into_iter().zip(below).find_map(|(a, b)| narrow(query, divisor, exact(a)?, exact(b)?))
    })
}

/// Brings a point where the divisor is positive together with one where it is negative.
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
    let over_box = Evaluation::new(&query.graph, &[query.premise.0, divisor.0], &sides, PRECISION);
    let sure = over_box.truth(query.premise) == Some(true) && over_box.value(divisor).is_some();
    (turns && sure).then_some(sides)
}
