//! Which states an integrator steps without any error, told from the formulas and not from their values in floats.
//!
//! Two formulas are compared by random interpretation (Gulwani and Necula): sums and products are worked
//! out modulo a prime, and any other operation gives a random value for each list of arguments. Formulas
//! that differ then agree with a chance of about their degree over the prime.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use num_modular::{ModularCoreOps, ModularPow, ModularUnaryOps};
use opacert_model::{Expr, Function, Graph, Id, Interval, Node, PRECISION, Problem, Rational};
use opacert_numeric::Tape;

use super::measure::common_starts;

const PRIME: u64 = (1 << 63) - 25;

/// For each state, whether the model's step may be another function than the reference's. A state
/// that every run starts and keeps at one value counts as that value, and a kink or a switch that is on
/// one side at all the `points` as that side.
pub fn steps_differ(problems: [&Problem; 2], points: &[Vec<f64>]) -> Vec<bool> {
    let mut resting = common_starts(problems[0]);
    loop {
        let mut graph = Graph::default();
        let argument = |index: usize| match resting.get(index) {
            Some(Some(value)) => graph.constant(value.clone()),
            _ => graph.variable(index),
        };
        let now = Vec::from_iter((0..problems[0].decoy_variable(0)).map(argument));
        let [coarse, fine] = problems.map(|it| graph.import_values(&it.graph, &it.dynamics, &now));
        let nodes = graph.reachable([&now[..], &coarse, &fine].concat().iter().map(|it| it.0));
        let values = interpreted(&graph, &nodes, &sides_taken(&graph, &nodes, points));
        let differ = |a: Expr, b: Expr| values[&a.0] != values[&b.0];
        let mut has_settled = true;
        for (state, value) in resting.iter_mut().enumerate() {
            let moves = differ(coarse[state], now[state]) || differ(fine[state], now[state]);
            has_settled &= value.take_if(|_| moves).is_none();
        }
        if has_settled {
            return coarse.into_iter().zip(fine).map(|(a, b)| differ(a, b)).collect();
        }
    }
}

/// The part of each `max` and `if` that gives its value at all the points, where there is one.
/// A tie in floats tells no side, since an unseen error may decide it.
fn sides_taken(graph: &Graph, nodes: &[Id], points: &[Vec<f64>]) -> HashMap<Id, Id> {
    let mut sides = Vec::new();
    for &id in nodes.iter().filter(|_| !points.is_empty()) {
        match graph.node(id) {
            Node::Max(parts) => sides.extend(parts.iter().map(|it| (id, it.0, None))),
            Node::If(condition, then, otherwise) => sides.extend(
                [(then, true), (otherwise, false)]
                    .map(|it| (id, it.0.0, Some((condition.0, it.1)))),
            ),
            _ => {}
        }
    }
    let roots = sides.iter().flat_map(|(id, part, when)| [*id, when.map_or(*part, |it| it.0)]);
    let (mut tape, mut left) = (Tape::new(graph, roots), Vec::from_iter(0..sides.len()));
    for point in points.iter().filter(|_| !sides.is_empty()) {
        tape.run(point);
        let is_largest = |at: usize| tape.value(2 * at + 1) == tape.value(2 * at);
        left.retain(|&at| match sides[at].2 {
            Some((_, truth)) => tape.holds(2 * at + 1) == truth && tape.value(2 * at + 1) != 0.0,
            None => {
                let is_beside = |other: &usize| sides[*other].0 == sides[at].0;
                let before = (0..at).rev().take_while(is_beside);
                let mut others = before.chain((at + 1..sides.len()).take_while(is_beside));
                is_largest(at) && !others.any(is_largest)
            }
        });
    }
    left.into_iter().map(|at| (sides[at].0, sides[at].1)).collect()
}

/// The value of each of the nodes, whose parts come before them.
fn interpreted(graph: &Graph, nodes: &[Id], sides: &HashMap<Id, Id>) -> HashMap<Id, u64> {
    let mut values = HashMap::new();
    for &id in nodes {
        let node = graph.node(id);
        let parts: Vec<u64> = node.children().iter().map(|it| values[it]).collect();
        let value = match node {
            _ if sides.contains_key(&id) => values[&sides[&id]],
            Node::Constant(constant) => residue(constant),
            Node::Variable(index) => random(("variable", index)),
            Node::Sum(terms, constant) => {
                terms.iter().zip(parts).fold(residue(constant), |sum, ((weight, _), part)| {
                    residue(weight).mulm(part, &PRIME).addm(sum, &PRIME)
                })
            }
            Node::Product(..) => parts[0].mulm(parts[1], &PRIME),
            Node::Hold(_) => parts[0],
            // With its condition as a weight, what both branches share can be taken out of it.
            Node::If(..) => {
                parts[1].subm(parts[2], &PRIME).mulm(parts[0], &PRIME).addm(parts[2], &PRIME)
            }
            Node::Apply(function, _) => applied(function, parts[0]),
            Node::Compare(_, relation) => random(("comparison", relation, parts)),
            Node::Max(_) | Node::All(_) | Node::Any(_) | Node::Not(_) => {
                random((std::mem::discriminant(node), parts))
            }
        };
        values.insert(id, value);
    }
    values
}

fn applied(function: &Function, argument: u64) -> u64 {
    let known = match function {
        Function::Power(exponent) => {
            let whole = exponent.to_integer().and_then(|it| u64::try_from(it).ok());
            whole.map(|it| argument.powm(it, &PRIME))
        }
        // A state at rest often leaves an argument that is zero, and not spelt as a constant.
        _ if argument == 0 => {
            let value = function.enclose(&Interval::point(Rational::ZERO), PRECISION);
            value.as_ref().and_then(Interval::as_point).map(residue)
        }
        _ => None,
    };
    known.unwrap_or_else(|| random(("function", function, argument)))
}

/// The same for the same key.
fn random(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish() % PRIME
}

/// A number that the prime divides, above or below, gets a random one.
fn residue(number: &Rational) -> u64 {
    let above = (number.numerator() % PRIME as i64).rem_euclid(PRIME as i64) as u64;
    let inverse = (number.denominator() % PRIME).invm(&PRIME);
    let inverse = inverse.filter(|_| above != 0 || number.is_zero());
    inverse.map_or_else(|| random(number), |it| above.mulm(it, &PRIME))
}

#[cfg(test)]
mod tests {
    use opacert_files::parse_problem;

    use super::steps_differ;

    /// For the steps of `x`, where `r` rests at 0 and `m` starts there and moves.
    fn differ(steps: [&str; 2], inputs: &[f64]) -> bool {
        let problems = steps.map(|x| {
            let text = format!(
                "delta = 1\nstate = {{ x = [0, 1], r = [0, 1], m = [0, 1] }}\ninput.u = [0, 1]\n\
                 dynamics = {{ x = '{x}', r = 'sin(r*u)', m = 'm + u' }}\noutput.y = 'x'\n\
                 sets = {{ initial = 'r == 0 and m == 0', secret = 'x > 0.5' }}"
            );
            parse_problem(&text).unwrap()
        });
        let points = Vec::from_iter(inputs.iter().map(|u| vec![0.5, 0.0, 0.5, *u]));
        steps_differ([&problems[0], &problems[1]], &points)[0]
    }

    #[test]
    fn one_function_in_two_spellings_has_no_error() {
        for steps in [
            ["(x - u/3)^2", "x*x - 2*x*u/3 + u*u/9"],
            ["x + max(u, 0.5)", "x + max(u, 0.5)/7 + 6*max(2*u - u, 0.5)/7"],
            ["x + if(u > 0.5, m, 0)", "if(u > 0.5, x + m, x)"],
            ["x + r", "x + 2*sin(r)"],
        ] {
            assert!(!differ(steps, &[]), "{steps:?}");
        }
    }

    #[test]
    fn a_kink_or_a_switch_counts_once_a_point_is_on_it_or_beyond() {
        for other in ["x + 1e-400*max(u - 0.7, 0)", "if(u > 0.7, x + 1e-400, x)"] {
            assert!(!differ(["x", other], &[0.0, 0.69]), "{other}");
            assert!(differ(["x", other], &[0.0, 0.7]), "{other}");
            assert!(differ(["x", other], &[0.0, 0.8, 0.7]), "{other}");
        }
    }

    #[test]
    fn a_difference_counts_however_small_or_rare() {
        for other in [
            "x + 1e-400*u",
            "x + max(u - 0.999999, 0)",
            "x + if(u == 0.3, 1e-18, 0)",
            "x + if(u > 0.3, 1, 0) - if(u >= 0.3, 1, 0)",
            "x + sin(u) - tanh(u)",
            "x + m",
            "x + 9223372036854775783e-40*u",
        ] {
            assert!(differ(["x", other], &[]), "{other}");
        }
    }
}
