//! A claim about every step of every run of a system, which no formula of a fixed size can state.

use crate::{Cond, Expr, Graph, Id, Interval, Node, Obligation, Tubes, Variable};

/// A run makes the first move and then steps, each where that move's conditions are given. The
/// claim is that every move meets what it requires, until the last step or until the tail holds.
#[derive(Clone, Debug)]
pub struct Flow {
    pub graph: Graph,
    /// The states, then the inputs, and last the number of the step.
    pub variables: Vec<Variable>,
    pub states: usize,
    /// The first move is from so many of the states. Any others are their decoy's, in the same order.
    pub drawn: usize,
    /// It leads to step 0.
    pub first: Move,
    pub step: Move,
    /// Over the states and the step.
    pub tail: Option<Cond>,
    pub last: Option<usize>,
    /// Nodes whose values are likely to be close: a decoy's, and the secret run's. A mere hint.
    pub twins: Vec<(Id, Id)>,
    /// For the first steps, and for each input, a range that it is known to be in at that step.
    pub schedule: Vec<Vec<Option<Interval>>>,
    /// If set, it is also claimed that each run stays in one of them, from its first move to its last.
    pub tubes: Option<Tubes>,
}

#[derive(Clone, Debug, Default)]
pub struct Move {
    /// These keep each variable that the move mentions in its range.
    pub given: Vec<Cond>,
    pub next: Vec<Expr>,
    pub required: Vec<(Obligation, Cond)>,
    /// With tubes, the outputs of the next state.
    pub seen: Vec<Expr>,
}

impl Flow {
    /// The terms of a step, and of what it requires, that are not linear.
    pub fn curves(&self) -> Vec<Id> {
        let Move { next, required, seen, .. } = &self.step;
        let roots = next.iter().chain(seen).map(|it| it.0).chain(required.iter().map(|it| it.1.0));
        let nodes = self.graph.reachable(roots).into_iter();
        nodes.filter(|id| self.graph.node(*id).is_curved()).collect()
    }
}

impl Move {
    /// With each condition taken apart at its `and`s, and nothing required that is given.
    pub(crate) fn new(
        graph: &Graph,
        given: &[Cond],
        next: Vec<Expr>,
        required: &[(Obligation, Cond)],
    ) -> Self {
        let given: Vec<Cond> = given.iter().flat_map(|it| conjuncts(graph, *it)).collect();
        let parts = required.iter().flat_map(|(obligation, whole)| {
            conjuncts(graph, *whole).into_iter().map(|part| (*obligation, part))
        });
        let required = parts.filter(|(_, part)| !given.contains(part)).collect();
        Self { given, next, required, seen: Vec::new() }
    }
}

/// The parts of a condition that are joined by `and`, in order and without repeats.
pub fn conjuncts(graph: &Graph, condition: Cond) -> Vec<Cond> {
    let (mut pending, mut found) = (vec![condition], Vec::new());
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(part) = pending.pop() {
        match graph.node(part.0) {
            _ if !seen.insert(part) => {}
            Node::All(parts) => pending.extend(parts.iter().rev()),
            _ => found.push(part),
        }
    }
    found
}
