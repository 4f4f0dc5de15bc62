//! One condition as two models state it, compared comparison by comparison.
//!
//! Each comparison gets an error and a slack of its own, in its own units, so no choice of units
//! matters. One that the approximation does not reach gets none.

use std::collections::HashMap;

use opacert_model::{Cond, Evaluation, Expr, Graph, Node, PRECISION, Rational, Relation};
use opacert_numeric::Tape;

/// Why two conditions may not be comparable.
pub const OTHER_SHAPE: &str = "a condition that is constant has another value on a finer model";

/// For some comparisons of a graph, by the value that each compares with zero.
pub type Slacks = HashMap<Expr, Rational>;

pub struct Comparisons<'a> {
    graphs: [&'a Graph; 2],
    /// The compared values, in the first graph and in the second.
    values: Vec<[Expr; 2]>,
    is_equality: Vec<bool>,
    /// The largest difference found between each two.
    errors: Vec<Rational>,
}

impl<'a> Comparisons<'a> {
    /// `None` if the conditions differ in shape, as where a constant one is true in one model alone.
    pub fn of(graphs: [&'a Graph; 2], conditions: [Cond; 2]) -> Option<Self> {
        let (mut values, mut is_equality, mut open) = (Vec::new(), Vec::new(), vec![conditions]);
        while let Some([first, second]) = open.pop() {
            match (graphs[0].node(first.0), graphs[1].node(second.0)) {
                (Node::Compare(a, this), Node::Compare(b, that)) if this == that => {
                    values.push([*a, *b]);
                    is_equality.push(*this == Relation::Equal);
                }
                (Node::All(a), Node::All(b)) | (Node::Any(a), Node::Any(b))
                    if a.len() == b.len() =>
                {
                    open.extend(a.iter().zip(b).map(|(a, b)| [*a, *b]));
                }
                (Node::Not(a), Node::Not(b)) => open.push([*a, *b]),
                _ => return None,
            }
        }
        Some(Self { graphs, errors: vec![Rational::ZERO; values.len()], values, is_equality })
    }

    /// Raises the errors to those at a point, in exact arithmetic. `None` if a value is undefined.
    pub fn measure(&mut self, point: &[Rational]) -> Option<()> {
        let [first, second] = [0, 1].map(|side| {
            let roots: Vec<_> = self.values.iter().map(|pair| pair[side].0).collect();
            Evaluation::at_point(self.graphs[side], &roots, point, 2 * PRECISION)
        });
        let errors = self.values.iter().zip(&self.errors).map(|([a, b], known)| {
            let (a, b) = (first.value(*a)?, second.value(*b)?);
            // The very same enclosure comes from the very same formula.
            let error = if a == b { Rational::ZERO } else { a.hull(b).width() };
            Some(if error > *known { error.round_up(8) } else { known.clone() })
        });
        self.errors = errors.collect::<Option<_>>()?;
        Some(())
    }

    /// [`Self::measure`] in floats, which cannot see an error of less than about 1e-15 of a value.
    /// It counts only where the second value is within `near` times that error of zero.
    pub fn measure_roughly(&mut self, points: &[Vec<f64>], near: f64) {
        let [mut first, mut second] = [0, 1].map(|side| self.tape(side));
        let mut errors = vec![0.0_f64; self.values.len()];
        for point in points {
            let pairs = first.run(point).values().zip(second.run(point).values());
            for (error, (a, b)) in errors.iter_mut().zip(pairs) {
                if b.abs() <= near * (a - b).abs() {
                    *error = error.max((a - b).abs());
                }
            }
        }
        for (known, error) in self.errors.iter_mut().zip(errors) {
            *known = Rational::from_f64_rounded(error, 2).unwrap_or_default().max(known.clone());
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors.iter().any(Rational::is_positive)
    }

    /// For the comparisons of one of the graphs: each one's error times `factor`, plus `share` of
    /// the largest size that its value has at the points.
    pub fn slacks(
        &self,
        side: usize,
        factor: &Rational,
        share: f64,
        points: &[Vec<f64>],
    ) -> Slacks {
        let (mut tape, mut sizes) = (self.tape(side), vec![0.0_f64; self.values.len()]);
        for point in points {
            for (size, value) in sizes.iter_mut().zip(tape.run(point).values()) {
                *size = size.max(value.abs());
            }
        }
        let mut slacks = Slacks::new();
        for ((pair, error), size) in self.values.iter().zip(&self.errors).zip(sizes) {
            let floor = Rational::from_f64_rounded(share * size, 2).unwrap_or_default();
            let slack = slacks.entry(pair[side]).or_default();
            *slack = (error * factor + floor).max(slack.clone());
        }
        slacks
    }

    /// Multiplies the errors of the equalities.
    pub fn magnify_equalities(&mut self, factor: &Rational) {
        for (error, _) in self.errors.iter_mut().zip(&self.is_equality).filter(|it| *it.1) {
            *error = &*error * factor;
        }
    }

    fn tape(&self, side: usize) -> Tape {
        Tape::new(self.graphs[side], self.values.iter().map(|pair| pair[side].0))
    }
}

/// Which comparisons give way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Give {
    All,
    /// Those that hold at equality. Only they can hold in the limit and for no model before it.
    Closed,
}

/// A condition that holds wherever this one would, were each value off by no more than its slack.
pub fn loosened(graph: &mut Graph, condition: Cond, slacks: &Slacks, give: Give) -> Cond {
    moved(graph, condition, true, slacks, give)
}

/// Makes the condition hold more widely if `outward`, and less widely if not.
fn moved(graph: &mut Graph, condition: Cond, outward: bool, slacks: &Slacks, give: Give) -> Cond {
    let each = |graph: &mut Graph, parts: Vec<Cond>| {
        parts.into_iter().map(|part| moved(graph, part, outward, slacks, give)).collect()
    };
    match graph.node(condition.0).clone() {
        Node::All(parts) => {
            let parts = each(graph, parts);
            graph.all(parts)
        }
        Node::Any(parts) => {
            let parts = each(graph, parts);
            graph.any(parts)
        }
        Node::Not(inner) => {
            let inner = moved(graph, inner, !outward, slacks, give);
            graph.not(inner)
        }
        Node::Compare(value, relation) => {
            let is_closed = (relation != Relation::Above) == outward;
            let slack = slacks.get(&value).filter(|slack| slack.is_positive());
            let Some(slack) = slack.filter(|_| is_closed || give == Give::All) else {
                return condition;
            };
            let mut side = |sign: i64, relation| {
                let shift = if outward { slack.clone() } else { -slack };
                let shifted = graph.sum(vec![(sign.into(), value)], shift);
                graph.compare(shifted, relation)
            };
            match relation {
                Relation::Equal => {
                    let sides = vec![side(1, Relation::AtLeast), side(-1, Relation::AtLeast)];
                    graph.all(sides)
                }
                Relation::AtLeast | Relation::Above => side(1, relation),
            }
        }
        _ => condition,
    }
}
