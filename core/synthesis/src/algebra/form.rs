//! Formulas as flat weighted sums of atoms, so that equal terms cancel.

use std::cmp::Ordering;

use opacert_lp::Form;
use opacert_model::{Cond, Evaluation, Expr, Graph, Id, Interval, Node, PRECISION, Rational};
use opacert_numeric::{Constraint, Region, Tape};
use rustc_hash::FxHashMap;

/// A set as a union of at most so many intersections, or else as itself alone.
pub fn convex_pieces(graph: &mut Graph, set: Cond, most: usize) -> Vec<Cond> {
    let Some(pieces) = Region::of(graph, set).pieces(most).filter(|pieces| pieces.len() > 1) else {
        return vec![set];
    };
    let intersection = |piece: Vec<Constraint>| {
        Region::All(piece.into_iter().map(Region::Leaf).collect()).build(graph, &mut Graph::compare)
    };
    pieces.into_iter().map(intersection).collect()
}

/// Formulas of which the given one is the greatest, or the least: `abs(v) - 1` gives two.
pub fn extremes_of(graph: &mut Graph, value: Expr, extreme: Ordering) -> Vec<Expr> {
    let value = rewrite(graph, value, &[]);
    let form = Form::of(graph, value);
    let mut kinks =
        form.weights.iter().filter(|(atom, _)| matches!(graph.node(atom.0), Node::Max(_)));
    match (kinks.next(), kinks.next()) {
        (Some((kink, weight)), None) if weight.cmp(&Rational::ZERO) == extreme => {
            let parts = graph.node(kink.0).children().into_iter();
            let each: Vec<Form> =
                parts.map(|it| form.replacing(*kink, &Form::of(graph, Expr(it)))).collect();
            let each: Vec<Expr> = each.iter().map(|form| form.build(graph)).collect();
            each.into_iter().flat_map(|value| extremes_of(graph, value, extreme)).collect()
        }
        _ => vec![value],
    }
}

/// An enclosure of each formula while the variables stay in their ranges, where one is known.
pub fn range_of(graph: &Graph, values: &[Expr], ranges: &[Interval]) -> Vec<Option<Interval>> {
    let roots: Vec<Id> = values.iter().map(|value| value.0).collect();
    let over_the_box = Evaluation::new(graph, &roots, ranges, PRECISION);
    values.iter().map(|value| over_the_box.value(*value).cloned()).collect()
}

/// The formula with some variables replaced, all at once, and every sum flattened.
pub fn rewrite(graph: &mut Graph, value: Expr, bindings: &[(usize, Expr)]) -> Expr {
    rewrite_all(graph, &[value], bindings)[0]
}

pub fn rewrite_all(graph: &mut Graph, values: &[Expr], bindings: &[(usize, Expr)]) -> Vec<Expr> {
    let roots: Vec<Id> = values.iter().map(|value| value.0).collect();
    rewrite_nodes(graph, &roots, bindings, &[]).into_iter().map(Expr).collect()
}

pub fn rewrite_condition(graph: &mut Graph, condition: Cond, bindings: &[(usize, Expr)]) -> Cond {
    Cond(rewrite_nodes(graph, &[condition.0], bindings, &[])[0])
}

/// Formulas of another graph, flattened, with `at` in the place of its variables.
pub fn copy_all(graph: &mut Graph, source: &Graph, values: &[Expr], at: &[Expr]) -> Vec<Expr> {
    let values = graph.import_values(source, values, at);
    rewrite_all(graph, &values, &[])
}

pub fn copy_condition(graph: &mut Graph, source: &Graph, condition: Cond, at: &[Expr]) -> Cond {
    let condition = graph.import_condition(source, condition, at);
    rewrite_condition(graph, condition, &[])
}

/// The formulas with the first of each pair replaced by the second, which is one of its subterms.
pub fn shorten(graph: &mut Graph, values: &[Expr], shortcuts: &[(Expr, Expr)]) -> Vec<Expr> {
    let roots: Vec<Id> = values.iter().map(|value| value.0).collect();
    rewrite_nodes(graph, &roots, &[], shortcuts).into_iter().map(Expr).collect()
}

fn rewrite_nodes(
    graph: &mut Graph,
    roots: &[Id],
    bindings: &[(usize, Expr)],
    shortcuts: &[(Expr, Expr)],
) -> Vec<Id> {
    let mut copies: FxHashMap<Id, Id> = FxHashMap::default();
    for id in graph.reachable(roots.iter().copied()) {
        let expr = |old: &Expr| Expr(copies[&old.0]);

        if let Some((_, subterm)) = shortcuts.iter().find(|(whole, _)| whole.0 == id) {
            copies.insert(id, expr(subterm).0);
            continue;
        }
        let has = |parts: &[Cond], truth| {
            parts.iter().any(|it| graph.as_truth(Cond(copies[&it.0])) == Some(truth))
        };
        let copy = match graph.node(id).clone() {
            Node::Variable(index) => {
                let bound = bindings.iter().find(|(variable, _)| *variable == index);
                bound.map_or(id, |(_, value)| Form::of(graph, *value).build(graph).0)
            }
            Node::Sum(terms, constant) => {
                let add =
                    |sum: Form, (by, term): &(_, _)| sum.plus(by, &Form::of(graph, expr(term)));
                terms.iter().fold(Form::constant(constant), add).build(graph).0
            }
            Node::Product(a, b) => product(graph, expr(&a), expr(&b)).0,

            Node::Max(parts) => largest(graph, parts.iter().map(expr).collect()).0,
            Node::If(_, a, b) if expr(&a) == expr(&b) => expr(&a).0,
            Node::Hold(value) => expr(&value).0,

            Node::All(parts) if has(&parts, false) => graph.truth(false).0,
            Node::Any(parts) if has(&parts, true) => graph.truth(true).0,
            node => graph.rebuilt(&node, |child| copies[&child]),
        };
        copies.insert(id, copy);
    }
    roots.iter().map(|root| copies[root]).collect()
}

/// A product with its factors' lone weights pulled out in front.
fn product(graph: &mut Graph, a: Expr, b: Expr) -> Expr {
    let [(left, a), (right, b)] = [a, b].map(|factor| graph.weighted(factor));
    let bare = graph.product(a, b);
    Form::of(graph, bare).scaled(&(left * right)).build(graph)
}

/// The largest of the parts, without those that another exceeds by a constant.
fn largest(graph: &mut Graph, parts: Vec<Expr>) -> Expr {
    let mut kept: Vec<Form> = Vec::new();
    for form in parts.into_iter().map(|part| Form::of(graph, part)) {
        match kept.iter_mut().find(|other| other.weights == form.weights) {
            Some(other) => other.constant = other.constant.clone().max(form.constant),
            None => kept.push(form),
        }
    }
    let parts = kept.iter().map(|form| form.build(graph)).collect();
    graph.max(parts)
}

/// Each of the first formulas less its counterpart among the second.
pub fn differences(graph: &mut Graph, values: &[Expr], others: &[Expr]) -> Vec<Expr> {
    values.iter().zip(others).map(|(value, other)| graph.difference(*value, *other)).collect()
}

/// The formulas compiled for evaluation in floats.
pub fn tape(graph: &Graph, values: &[Expr]) -> Tape {
    Tape::new(graph, values.iter().map(|value| value.0))
}
