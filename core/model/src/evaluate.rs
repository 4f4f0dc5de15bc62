//! Rigorous evaluation at a point or over a box.

use crate::enclose::MAX_MAGNITUDE;
use crate::{Cond, Expr, Graph, Id, Interval, Node, PRECISION, Rational, Relation};

/// Values stay exact up to this many times the precision; past that they are rounded outward.
const EXACT_SIZE: usize = 128;

/// Enclosures of some nodes and of all that they depend on.
///
/// At a point, rational arithmetic is exact. `None` means undefined, or too close to call.
#[derive(Debug)]
pub struct Evaluation {
    values: Vec<Option<Interval>>,
    truths: Vec<Option<bool>>,
}

impl Evaluation {
    /// Evaluates with variable `i` anywhere in `ranges[i]`.
    pub fn new(graph: &Graph, roots: &[Id], ranges: &[Interval], precision: usize) -> Self {
        let mut this = Self { values: vec![None; graph.size()], truths: vec![None; graph.size()] };
        for id in graph.reachable(roots.iter().copied()) {
            this.evaluate(graph, id, ranges, precision);
        }
        this
    }

    /// One node, from those of its children that matter.
    fn evaluate(&mut self, graph: &Graph, id: Id, ranges: &[Interval], precision: usize) {
        let node = graph.node(id);
        self.truths[id.index()] = self.truth_of(node);
        self.values[id.index()] =
            self.value_of(node, ranges, precision).and_then(|value| compact(value, precision));
    }

    pub fn at_point(graph: &Graph, roots: &[Id], point: &[Rational], precision: usize) -> Self {
        let ranges: Vec<Interval> = point.iter().cloned().map(Interval::point).collect();
        Self::new(graph, roots, &ranges, precision)
    }

    pub fn value(&self, value: Expr) -> Option<&Interval> {
        self.values[value.0.index()].as_ref()
    }

    pub fn truth(&self, condition: Cond) -> Option<bool> {
        self.truths[condition.0.index()]
    }

    fn value_of(&self, node: &Node, ranges: &[Interval], precision: usize) -> Option<Interval> {
        match node {
            Node::Constant(value) => Some(Interval::point(value.clone())),
            Node::Variable(index) => ranges.get(*index).cloned(),
            Node::Sum(terms, constant) => {
                let parts = terms.iter().map(|(weight, term)| Some((weight, self.value(*term)?)));
                Some(Interval::weighted_sum(&parts.collect::<Option<Vec<_>>>()?, constant))
            }
            Node::Product(a, b) if a == b => Some(self.value(*a)?.squared()),
            Node::Product(a, b) => Some(self.value(*a)?.times(self.value(*b)?)),
            Node::Apply(function, argument) => function.enclose(self.value(*argument)?, precision),
            Node::Max(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| self.value(*part)).collect::<Option<_>>()?;
                Some(Interval {
                    lower: parts.iter().map(|part| &part.lower).max()?.clone(),
                    upper: parts.iter().map(|part| &part.upper).max()?.clone(),
                })
            }
            Node::If(condition, then, otherwise) => match self.truth(*condition) {
                Some(true) => self.value(*then).cloned(),
                Some(false) => self.value(*otherwise).cloned(),
                None => Some(self.value(*then)?.hull(self.value(*otherwise)?)),
            },
            Node::Hold(value) => self.value(*value).cloned(),
            Node::Compare(..) | Node::All(_) | Node::Any(_) | Node::Not(_) => None,
        }
    }

    fn truth_of(&self, node: &Node) -> Option<bool> {
        match node {
            Node::Compare(value, relation) => {
                let value = self.value(*value)?;
                let at_lower = relation.holds_for(&value.lower);
                let crosses =
                    *relation == Relation::Equal && !at_lower && value.contains(&Rational::ZERO);
                (at_lower == relation.holds_for(&value.upper) && !crosses).then_some(at_lower)
            }
            Node::All(parts) => self.joined(parts, true),
            Node::Any(parts) => self.joined(parts, false),
            Node::Not(condition) => self.truth(*condition).map(|truth| !truth),
            _ => None,
        }
    }

    fn joined(&self, parts: &[Cond], neutral: bool) -> Option<bool> {
        if parts.iter().any(|part| self.truth(*part) == Some(!neutral)) {
            return Some(!neutral);
        }
        parts.iter().all(|part| self.truth(*part).is_some()).then_some(neutral)
    }
}

/// Evaluates one graph at point after point. It skips the branch that an `if` passes over, and keeps
/// what depends only on the first coordinates for as long as those stay, so a table costs its depth.
#[derive(Debug)]
pub(crate) struct LazyEvaluation {
    evaluation: Evaluation,
    point: Vec<Interval>,
    /// For each node that is evaluated at the point: how many of the first coordinates that took.
    reach: Vec<Option<usize>>,
    /// Those nodes, by their reach.
    evaluated: Vec<Vec<Id>>,
}

impl LazyEvaluation {
    pub fn new(graph: &Graph) -> Self {
        let evaluation = Evaluation::new(graph, &[], &[], PRECISION);
        Self {
            evaluation,
            point: Vec::new(),
            reach: vec![None; graph.size()],
            evaluated: Vec::new(),
        }
    }

    pub fn move_to(&mut self, point: &[Rational]) {
        let kept = self.point.iter().zip(point).take_while(|(old, new)| old.lower == **new).count();
        for id in self.evaluated.iter_mut().skip(kept + 1).flat_map(|ids| ids.drain(..)) {
            self.reach[id.index()] = None;
        }
        self.point.truncate(kept);
        self.point.extend(point[kept..].iter().cloned().map(Interval::point));
    }

    pub fn value(&mut self, graph: &Graph, value: Expr) -> Option<&Interval> {
        self.settle(graph, value.0);
        self.evaluation.value(value)
    }

    pub fn truth(&mut self, graph: &Graph, condition: Cond) -> Option<bool> {
        self.settle(graph, condition.0);
        self.evaluation.truth(condition)
    }

    fn settle(&mut self, graph: &Graph, root: Id) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            if self.reach[id.index()].is_some() {
                continue;
            }
            let (needed, own) = match *graph.node(id) {
                Node::Variable(index) => (Vec::new(), index + 1),
                Node::If(test, ..) if self.reach[test.0.index()].is_none() => (vec![test.0], 0),
                Node::If(test, a, b) if let Some(truth) = self.evaluation.truth(test) => {
                    (vec![test.0, if truth { a.0 } else { b.0 }], 0)
                }
                ref node => (node.children(), 0),
            };
            let reach =
                needed.iter().try_fold(own, |most, it| Some(most.max(self.reach[it.index()]?)));
            let Some(reach) = reach else {
                pending.push(id);
                pending.extend(needed);
                continue;
            };
            self.evaluation.evaluate(graph, id, &self.point, PRECISION);
            self.reach[id.index()] = Some(reach);
            self.evaluated.resize(self.evaluated.len().max(reach + 1), Vec::new());
            self.evaluated[reach].push(id);
        }
    }
}

fn compact(value: Interval, precision: usize) -> Option<Interval> {
    let limit = if value.as_point().is_some() { EXACT_SIZE * precision } else { 8 * precision };
    if value.lower.bits().max(value.upper.bits()) <= limit {
        return Some(value);
    }
    let (lower, upper) = (value.lower.magnitude(), value.upper.magnitude());
    let tiny = Rational::from(2).pow(1 - MAX_MAGNITUDE);
    let rounded = value.rounded_outward(precision);
    (lower.max(upper) <= MAX_MAGNITUDE).then(|| Interval {
        lower: if lower < -MAX_MAGNITUDE { -&tiny } else { rounded.lower },
        upper: if upper < -MAX_MAGNITUDE { tiny } else { rounded.upper },
    })
}
