//! The values of formulas that have no variable.

use opacert_model::{Evaluation, Expr, Graph, Interval, Node, PRECISION};

use crate::error::{Error, Place};

/// Encloses each constant that is surely defined, and counts the nodes that this took.
pub(crate) fn enclosures(source: &Graph, constants: &[Expr]) -> (Vec<Option<Interval>>, usize) {
    // A graph of their own, because an evaluation takes room for every node of the graph.
    let mut graph = Graph::default();
    let copies = graph.import_values(source, constants, &[]);
    let roots: Vec<_> = copies.iter().map(|copy| copy.0).collect();
    let nodes = graph.reachable(roots.iter().copied());
    let evaluation = Evaluation::at_point(&graph, &roots, &[], PRECISION);
    // An enclosure shows that a value is defined, except past an `if` whose condition is not.
    let mut is_defined = vec![false; graph.size()];
    for id in nodes {
        let needed = match graph.node(id) {
            Node::If(condition, then, otherwise) => match evaluation.truth(*condition) {
                Some(truth) => vec![condition.0, if truth { then.0 } else { otherwise.0 }],
                None => vec![condition.0, then.0, otherwise.0],
            },
            Node::Apply(..) if evaluation.value(Expr(id)).is_none() => continue,
            node => node.children(),
        };
        is_defined[id.index()] = needed.iter().all(|child| is_defined[child.index()]);
    }
    let enclosure =
        |copy: &Expr| evaluation.value(*copy).filter(|_| is_defined[copy.0.index()]).cloned();
    (copies.iter().map(enclosure).collect(), graph.size())
}

pub(crate) fn no_value(place: &Place) -> Error {
    place
        .error("this constant is undefined, or too large to work with")
        .with_help("look for a division by zero, or a root or logarithm of a negative number")
}
