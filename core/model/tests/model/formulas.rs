use opacert_model::{Cond, Evaluation, Function, Graph, PRECISION, Rational, Relation};

use crate::number;

fn holds_at(graph: &Graph, condition: Cond, x: &str) -> Option<bool> {
    Evaluation::at_point(graph, &[condition.0], &[number(x)], PRECISION).truth(condition)
}

#[test]
fn a_quotient_must_be_defined_even_if_it_is_multiplied_by_zero() {
    let mut graph = Graph::default();
    let (x, one) = (graph.variable(0), graph.constant(Rational::ONE));
    let quotient = graph.quotient(one, x);
    let nothing = graph.scaled(Rational::ZERO, quotient);
    let defined = graph.defined(&[nothing.0]);
    assert_eq!(["0", "1e-40"].map(|x| holds_at(&graph, defined, x)), [Some(false), Some(true)]);
}

#[test]
fn only_the_chosen_branch_must_be_defined() {
    let mut graph = Graph::default();
    let x = graph.variable(0);
    let logarithm = graph.apply(Function::Ln, x);
    for (relation, at_zero) in [(Relation::Above, true), (Relation::AtLeast, false)] {
        let condition = graph.compare(x, relation);
        let guarded = graph.choose(condition, logarithm, x);
        let defined = graph.defined(&[guarded.0]);
        assert_eq!(
            ["-1", "0", "1"].map(|x| holds_at(&graph, defined, x)),
            [true, at_zero, true].map(Some)
        );
    }
}

#[test]
fn an_irrational_tie_is_not_called() {
    let mut graph = Graph::default();
    let x = graph.variable(0);
    let root = graph.apply(Function::Power(number("0.5")), x);
    let square = graph.product(root, root);
    let equal = graph.relate(square, Relation::Equal, x);
    assert_eq!(["2", "2.25"].map(|x| holds_at(&graph, equal, x)), [None, Some(true)]);
}

#[test]
fn repeated_squaring_does_not_fill_the_memory() {
    let mut graph = Graph::default();
    let start = graph.constant(number("0.9"));
    let tiny = (0..200).fold(start, |value, _| graph.product(value, value));
    let below = graph.relate(start, Relation::Above, tiny);
    assert_eq!(holds_at(&graph, below, "0"), Some(true));
}
