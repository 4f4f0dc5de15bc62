//! The values of entries: exact where they are rational, and otherwise a formula and a number near it.

use std::collections::HashMap;

use opacert_model::{Evaluation, Expr, Function, Graph, Id, Interval, Node, Rational};

use crate::formula::{self, enclosures};

/// Far more than any approximation has.
const PRECISION: usize = 1536;
/// A value within 2 to the minus this of a short fraction is taken for it, as `sin(pi)` is for 0.
const COINCIDENCE_BITS: isize = 1024;
const SHORT_BITS: usize = 128;
/// An approximation has these bits at level 0 of a model, and the second figure more for each level.
/// Its error so shrinks with the rest of the model's, and is measured with it.
const NEAR_BITS: (usize, usize) = (192, 48);
/// Of a formula, when each use of a part is written out.
const MOST_NODES: usize = 2000;

#[derive(Clone, Debug)]
pub(crate) enum Number {
    Exact(Rational),
    /// It is not known to be rational. `near` is missing if its relative error could be large.
    Formula {
        text: String,
        near: Option<Rational>,
    },
}

/// The values with π in the place of variable 0.
fn with_pi(source: &Graph, values: &[Expr]) -> (Graph, Vec<Expr>) {
    let mut graph = Graph::default();
    let one = graph.constant(Rational::ONE);
    let quarter = graph.apply(Function::Atan, one);
    let pi = graph.scaled(4.into(), quarter);
    let copies = graph.import_values(source, values, &[pi]);
    (graph, copies)
}

/// The index of the first value that is not surely defined.
pub(super) fn first_undefined(source: &Graph, values: &[Expr]) -> Option<usize> {
    let (graph, copies) = with_pi(source, values);
    enclosures(&graph, &copies).0.iter().position(Option::is_none)
}

/// `None` if a formula is too long to write out.
pub(super) fn numbers(source: &Graph, entries: &[Expr], level: usize) -> Option<Vec<Number>> {
    let mut open: Vec<Expr> =
        entries.iter().copied().filter(|it| source.as_constant(*it).is_none()).collect();
    open.sort_by_key(|it| it.0);
    open.dedup();
    let (graph, copies) = with_pi(source, &open);
    let roots: Vec<Id> = copies.iter().map(|copy| copy.0).collect();
    let exact = Evaluation::at_point(&graph, &roots, &[], PRECISION);
    let bits = NEAR_BITS.0 + NEAR_BITS.1 * level;
    let (rounded, lengths) =
        (with_rounded_calls(&graph, &roots, &exact, bits), lengths(source, &open));
    let mut known = HashMap::new();
    for ((entry, copy), rounded) in open.iter().zip(copies).zip(rounded) {
        let enclosure = exact.value(copy);
        let number = match enclosure.and_then(Interval::as_point) {
            Some(value) => Number::Exact(value.clone()),
            None if lengths[&entry.0] > MOST_NODES => return None,
            None => Number::Formula {
                text: formula::formula(source, *entry, &["pi"]),
                near: enclosure.and_then(|enclosure| near(enclosure, rounded, bits)),
            },
        };
        known.insert(*entry, number);
    }
    let number = |entry: &Expr| {
        source
            .as_constant(*entry)
            .map_or_else(|| known[entry].clone(), |it| Number::Exact(it.clone()))
    };
    Some(entries.iter().map(number).collect())
}

fn lengths(graph: &Graph, values: &[Expr]) -> HashMap<Id, usize> {
    let mut lengths = HashMap::new();
    for id in graph.reachable(values.iter().map(|value| value.0)) {
        let parts = graph.node(id).children().into_iter().map(|child| lengths[&child]);
        lengths.insert(id, parts.fold(1, usize::saturating_add));
    }
    lengths
}

/// Rounds each call once, and is exact from there on. A column such as `-(a + b), a, b` so still
/// adds up to zero, and the plugin finds the sum that the plant conserves.
fn with_rounded_calls(
    source: &Graph,
    roots: &[Id],
    exact: &Evaluation,
    bits: usize,
) -> Vec<Option<Rational>> {
    let (mut graph, mut copies) = (Graph::default(), HashMap::new());
    for id in source.reachable(roots.iter().copied()) {
        let node = source.node(id);
        let value = exact.value(Expr(id)).and_then(|enclosure| {
            let rounded =
                || matches!(node, Node::Apply(..)).then(|| enclosure.middle().round_down(bits));
            coincidence(enclosure).or_else(rounded)
        });
        let copy = match value {
            Some(value) => graph.constant(value).0,
            None => graph.rebuilt(node, |child| copies[&child]),
        };
        copies.insert(id, copy);
    }
    let roots: Vec<Id> = roots.iter().map(|root| copies[root]).collect();
    let values = Evaluation::at_point(&graph, &roots, &[], PRECISION);
    roots.iter().map(|root| Some(values.value(Expr(*root))?.as_point()?.clone())).collect()
}

/// `rounded`, unless terms have cancelled in it.
fn near(enclosure: &Interval, rounded: Option<Rational>, bits: usize) -> Option<Rational> {
    let share = Rational::from(2).pow(32 - bits as isize);
    let is_near = |value: &Rational| {
        enclosure.hull(&Interval::point(value.clone())).width() <= value.abs() * &share
    };
    let candidates = [rounded, Some(enclosure.middle().round_down(bits))];
    coincidence(enclosure).or_else(|| candidates.into_iter().flatten().find(is_near))
}

/// The short fraction in a very narrow enclosure, from the continued fraction of its middle.
fn coincidence(enclosure: &Interval) -> Option<Rational> {
    if let Some(point) = enclosure.as_point() {
        return Some(point.clone());
    }
    (enclosure.width() < Rational::from(2).pow(-COINCIDENCE_BITS)).then_some(())?;
    let mut rest = enclosure.middle();
    let (mut above, mut below) = ([Rational::ZERO, Rational::ONE], [Rational::ONE, Rational::ZERO]);
    loop {
        let whole = rest.floor();
        for pair in [&mut above, &mut below] {
            *pair = [pair[1].clone(), &whole * &pair[1] + &pair[0]];
        }
        let fraction = &above[1] / &below[1];
        (below[1].bits() <= SHORT_BITS).then_some(())?;
        if enclosure.contains(&fraction) {
            return Some(fraction);
        }
        rest = Rational::ONE / (rest - whole);
    }
}
