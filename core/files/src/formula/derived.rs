//! Functions that are written with the graph's own.

use opacert_model::{Expr, Function, Graph, Rational, Relation};

/// `atan2` divides by x while y is less than so many times as large, so that no quotient is huge.
const STEEPEST: i64 = 4;

/// So many times π/2, with π itself.
pub(super) fn right_angles(graph: &mut Graph, count: i64) -> Expr {
    let one = graph.constant(Rational::ONE);
    let half = graph.apply(Function::Atan, one);
    graph.scaled((2 * count).into(), half)
}

fn root(graph: &mut Graph, value: Expr) -> Expr {
    graph.apply(Function::Power(Rational::new(1, 2)), value)
}

fn square(graph: &mut Graph, value: Expr) -> Expr {
    graph.apply(Function::Power(2.into()), value)
}

/// 2 atan(x/(1 + √(1 − x²))).
pub(super) fn asin(graph: &mut Graph, x: Expr) -> Expr {
    let squared = square(graph, x);
    let rest = graph.sum(vec![(-Rational::ONE, squared)], Rational::ONE);
    let cosine = root(graph, rest);
    let below = graph.sum(vec![(Rational::ONE, cosine)], Rational::ONE);
    let tangent = graph.quotient(x, below);
    let half = graph.apply(Function::Atan, tangent);
    graph.scaled(2.into(), half)
}

pub(super) fn acos(graph: &mut Graph, x: Expr) -> Expr {
    let (right_angle, complement) = (right_angles(graph, 1), asin(graph, x));
    graph.difference(right_angle, complement)
}

/// In (−π, π], and 0 at the origin.
pub(super) fn atan2(graph: &mut Graph, [y, x]: [Expr; 2]) -> Expr {
    let mut angle = |above, below, sign: i64, turned| {
        let (tangent, start) = (graph.quotient(above, below), right_angles(graph, turned));
        let rest = graph.apply(Function::Atan, tangent);
        graph.sum(vec![(sign.into(), rest), (Rational::ONE, start)], Rational::ZERO)
    };
    let [above_cut, below_cut] = [2, -2].map(|turned| angle(y, x, 1, turned));
    let [north, south] = [1, -1].map(|turned| angle(x, y, -1, turned));
    let slope = graph.quotient(y, x);
    let east = graph.apply(Function::Atan, slope);

    let [is_east, is_west] = [STEEPEST, -STEEPEST].map(|along| {
        let sides = [1, -1].map(|across| {
            let lead = graph.sum(vec![(along.into(), x), (across.into(), y)], Rational::ZERO);
            graph.compare(lead, Relation::Above)
        });
        graph.all(sides.into())
    });
    let zero = graph.constant(Rational::ZERO);
    let west = by_sign(graph, y, [below_cut, above_cut, above_cut]);
    let steep = by_sign(graph, y, [south, zero, north]);
    let other = graph.choose(is_west, west, steep);
    graph.choose(is_east, east, other)
}

pub(super) fn sinh(graph: &mut Graph, x: Expr) -> Expr {
    hyperbolic(graph, x, -1)
}

pub(super) fn cosh(graph: &mut Graph, x: Expr) -> Expr {
    hyperbolic(graph, x, 1)
}

fn hyperbolic(graph: &mut Graph, x: Expr, sign: i64) -> Expr {
    let negated = graph.negated(x);
    let halves = [(1, x), (sign, negated)]
        .map(|(sign, power)| (Rational::new(sign, 2), graph.apply(Function::Exp, power)));
    graph.sum(halves.into(), Rational::ZERO)
}

pub(super) fn hypot(graph: &mut Graph, sides: [Expr; 2]) -> Expr {
    let squares = sides.map(|side| (Rational::ONE, square(graph, side)));
    let sum = graph.sum(squares.into(), Rational::ZERO);
    root(graph, sum)
}

pub(super) fn sign(graph: &mut Graph, x: Expr) -> Expr {
    let values = [-1, 0, 1].map(|value| graph.constant(value.into()));
    by_sign(graph, x, values)
}

fn by_sign(graph: &mut Graph, x: Expr, [negative, zero, positive]: [Expr; 3]) -> Expr {
    let is_not_negative = graph.compare(x, Relation::AtLeast);
    let is_positive = graph.compare(x, Relation::Above);
    let upper = if zero == positive { zero } else { graph.choose(is_positive, positive, zero) };
    graph.choose(is_not_negative, upper, negative)
}

pub(super) fn ceil(graph: &mut Graph, x: Expr) -> Expr {
    let negated = graph.negated(x);
    let floor = graph.apply(Function::Floor, negated);
    graph.negated(floor)
}

/// a − b·floor(a/b).
pub(super) fn modulo(graph: &mut Graph, [a, b]: [Expr; 2]) -> Expr {
    let quotient = graph.quotient(a, b);
    let count = graph.apply(Function::Floor, quotient);
    let multiple = graph.product(b, count);
    graph.difference(a, multiple)
}

/// The broken line through some points, in rising order, and flat beyond them: the first height, plus
/// a hinge wherever the slope changes.
pub(super) fn broken_line(graph: &mut Graph, points: &[(Rational, Expr)], x: Expr) -> Expr {
    let zero = graph.constant(Rational::ZERO);
    let (mut terms, mut slope) = (vec![(Rational::ONE, points[0].1)], zero);
    for (index, (at, height)) in points.iter().enumerate() {
        let onward = points.get(index + 1).map_or(zero, |(next, its_height)| {
            let rise = graph.difference(*its_height, *height);
            graph.scaled(Rational::ONE / (next - at), rise)
        });
        let change = graph.difference(onward, slope);
        // The first hinge stays in any case, so that x must be defined.
        if change != zero || index == 0 {
            let past = graph.sum(vec![(Rational::ONE, x)], -at);
            let hinge = graph.relu(past);
            let term = graph.product(change, hinge);
            terms.push(graph.weighted(term));
        }
        slope = onward;
    }
    graph.sum(terms, Rational::ZERO)
}

/// The value, but undefined unless x is between the two ends: it adds 0·√(x − low) and 0·√(high − x).
pub(super) fn only_between(
    graph: &mut Graph,
    value: Expr,
    x: Expr,
    [low, high]: [&Rational; 2],
) -> Expr {
    let [above, below] = [(1, -low), (-1, high.clone())].map(|(sign, end)| {
        let room = graph.sum(vec![(sign.into(), x)], end);
        (Rational::ZERO, root(graph, room))
    });
    graph.sum(vec![(Rational::ONE, value), above, below], Rational::ZERO)
}
