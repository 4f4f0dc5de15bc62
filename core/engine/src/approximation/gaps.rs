//! Terms that a flowpipe goes past even where they are undefined.

use std::collections::HashSet;

use opacert_model::{Expr, Function, Id, Node, Problem};
use opacert_plant::formulas;

/// It takes the root of a negative number to be 0, and follows both branches of an `if` whose condition it cannot enclose.
pub fn may_pass_a_gap(problem: &Problem) -> bool {
    has_a_doubtful_root(problem) || has_a_doubtful_condition(problem)
}

/// Whether the condition of some `if` has a term that may be undefined, and that is not needed outside every `if`.
fn has_a_doubtful_condition(problem: &Problem) -> bool {
    let (mut graph, mut needed) =
        (problem.graph.clone(), HashSet::<Id>::from_iter(formulas(problem)));
    let mut conditions = Vec::new();
    for id in problem.graph.reachable(formulas(problem)).into_iter().rev() {
        match problem.graph.node(id) {
            Node::If(condition, ..) => conditions.push(condition.0),
            node if needed.contains(&id) => needed.extend(node.children()),
            _ => {}
        }
    }
    problem.graph.reachable(conditions).into_iter().any(|id| match problem.graph.node(id) {
        // A root has a rule of its own.
        Node::Apply(Function::Power(it), _) if it.is_positive() => false,
        Node::Apply(function, argument) if !needed.contains(&id) => {
            let is_inside = graph.in_domain(function, *argument);
            graph.as_truth(is_inside) != Some(true)
        }
        _ => false,
    })
}

/// Whether some root's argument is not plainly at least 0, as max(x, 0), |x| and sums of squares are.
fn has_a_doubtful_root(problem: &Problem) -> bool {
    let (mut graph, mut plain) = (problem.graph.clone(), HashSet::new());
    for id in problem.graph.reachable(formulas(problem)) {
        let holds = |value: &Expr| plain.contains(&value.0);
        let is_never_negative = match problem.graph.node(id) {
            Node::Apply(Function::Power(it), argument) if !it.is_integer() && !holds(argument) => {
                return true;
            }
            Node::Apply(Function::Power(it), base) => {
                holds(base) || it.to_integer().is_some_and(|it| it % 2 == 0)
            }
            Node::Constant(value) => !value.is_negative(),
            Node::Product(a, b) => a == b || holds(a) && holds(b),
            Node::Sum(terms, constant) => {
                !constant.is_negative()
                    && terms.iter().all(|(by, it)| !by.is_negative() && holds(it))
            }
            Node::Max(parts) => {
                parts.iter().any(|it| holds(it) || parts.contains(&graph.negated(*it)))
            }
            _ => false,
        };
        plain.extend(is_never_negative.then_some(id));
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_root_that_may_fail_is_doubted() {
        for (formula, is_doubtful) in [
            ("sqrt(max(x - x^2, 0))", false),
            ("sqrt(abs(x - y))", false),
            ("hypot(x, y - 1)", false),
            ("sqrt(x^2 + y^2)", false),
            ("1/x", false),
            ("sqrt(x^3)", true),
            ("sqrt(x)", true),
            ("sqrt(max(x, -0.1))", true),
            ("sqrt(min(x, 0))", true),
            ("sqrt(abs(x) - 0.1)", true),
            ("sqrt(x^2 - y^2)", true),
            ("sqrt(x*y)", true),
            ("sqrt(abs(x)) + y^1.5", true),
        ] {
            assert_eq!(super::has_a_doubtful_root(&stepping_by(formula)), is_doubtful, "{formula}");
        }
    }

    #[test]
    fn only_a_condition_that_may_fail_unseen_is_doubted() {
        for (formula, is_doubtful) in [
            ("if(x*y > exp(x), 1/x, 0)", false),
            ("ln(x) + if(ln(x) > y, 1, 0)", false),
            ("if(sqrt(max(x, 0)) > y, 1, 0)", false),
            ("if(abs(x)^(-0.5) > y, 1, 0)", true),
            ("if(ln(x) > y, 1, 0)", true),
            ("if(y > 0 or 1/x > y, 1, 0)", true),
            ("if(y > 0, ln(x), 0) + if(ln(x) > y, 1, 0)", true),
            ("if(y > 0, if(tan(x) > y, 1, 0), 0)", true),
        ] {
            let found = super::has_a_doubtful_condition(&stepping_by(formula));
            assert_eq!(found, is_doubtful, "{formula}");
        }
    }

    fn stepping_by(formula: &str) -> opacert_model::Problem {
        let text = format!(
            "delta = 1\nstate = {{ x = [-1, 1], y = [-1, 1] }}\noutput.z = 'x'\n\
             dynamics = {{ x = '{formula}', y = 'y' }}\nsets = {{ initial = 'y == 0', secret = 'x > 0' }}"
        );
        opacert_files::parse_problem(&text).unwrap()
    }
}
