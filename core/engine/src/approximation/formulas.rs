//! Which states an integrator steps without any error, told from the formulas and not from samples of runs.
//!
//! Two formulas are compared by random interpretation (Gulwani and Necula): sums and products are worked
//! out modulo a prime, and any other operation gives a random value for each list of arguments. Formulas
//! that differ then agree with a chance of about their degree over the prime.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use num_modular::{ModularCoreOps, ModularPow, ModularUnaryOps};
use opacert_model::{Expr, Function, Graph, Id, Interval, Node, PRECISION, Problem, Rational};

use super::measure::common_starts;

const PRIME: u64 = (1 << 63) - 25;

/// For each state, whether the model's step may be another function than the reference's. A state
/// that every run starts and keeps at one value counts as that value.
pub fn steps_differ(problems: [&Problem; 2]) -> Vec<bool> {
    let mut resting = common_starts(problems[0]);
    loop {
        let mut graph = Graph::default();
        let argument = |index: usize| match resting.get(index) {
            Some(Some(value)) => graph.constant(value.clone()),
            _ => graph.variable(index),
        };
        let now = Vec::from_iter((0..problems[0].decoy_variable(0)).map(argument));
        let [coarse, fine] = problems.map(|it| graph.import_values(&it.graph, &it.dynamics, &now));
        let values = interpreted(&graph, &[&now[..], &coarse, &fine].concat());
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

/// The value of each root and of all its parts.
fn interpreted(graph: &Graph, roots: &[Expr]) -> HashMap<Id, u64> {
    let mut values = HashMap::new();
    for id in graph.reachable(roots.iter().map(|it| it.0)) {
        let node = graph.node(id);
        let parts: Vec<u64> = node.children().iter().map(|it| values[it]).collect();
        let value = match node {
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

fn residue(number: &Rational) -> u64 {
    let above = (number.numerator() % PRIME as i64).rem_euclid(PRIME as i64) as u64;
    let inverse = (number.denominator() % PRIME).invm(&PRIME);
    inverse.map_or_else(|| random(number), |it| above.mulm(it, &PRIME))
}

#[cfg(test)]
mod tests {
    use opacert_files::parse_problem;

    use super::steps_differ;

    /// For the steps of `x`, where `r` rests at 0 and `m` starts there and moves.
    fn differ(steps: [&str; 2]) -> bool {
        let problems = steps.map(|x| {
            let text = format!(
                "delta = 1\nstate = {{ x = [0, 1], r = [0, 1], m = [0, 1] }}\ninput.u = [0, 1]\n\
                 dynamics = {{ x = '{x}', r = 'sin(r*u)', m = 'm + u' }}\noutput.y = 'x'\n\
                 sets = {{ initial = 'r == 0 and m == 0', secret = 'x > 0.5' }}"
            );
            parse_problem(&text).unwrap()
        });
        steps_differ([&problems[0], &problems[1]])[0]
    }

    #[test]
    fn one_function_in_two_spellings_has_no_error() {
        for steps in [
            ["(x - u/3)^2", "x*x - 2*x*u/3 + u*u/9"],
            ["x + max(u, 0.5)", "x + max(u, 0.5)/7 + 6*max(2*u - u, 0.5)/7"],
            ["x + if(u > 0.5, m, 0)", "if(u > 0.5, x + m, x)"],
            ["x + r", "x + 2*sin(r)"],
        ] {
            assert!(!differ(steps), "{steps:?}");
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
        ] {
            assert!(differ(["x", other]), "{other}");
        }
    }
}
