//! Formulas for people to read.

use opacert_lp::Form;
use opacert_model::{Cond, Expr, Graph, Id, Node, Rational};
use rustc_hash::FxHashMap;

/// Rewrites flat formulas as a person would: with `min` and `abs`, and with positive terms first.
pub struct Tidier {
    pub graph: Graph,
    known: FxHashMap<Id, Id>,
}

impl Tidier {
    pub fn new(graph: Graph) -> Self {
        Self { graph, known: FxHashMap::default() }
    }

    fn opposite(&mut self, value: Expr) -> Expr {
        Form::of(&self.graph, value).negated().build(&mut self.graph)
    }

    pub fn value(&mut self, value: Expr) -> Expr {
        Expr(self.node(value.0))
    }

    pub fn condition(&mut self, condition: Cond) -> Cond {
        Cond(self.node(condition.0))
    }

    fn node(&mut self, id: Id) -> Id {
        if let Some(known) = self.known.get(&id) {
            return *known;
        }
        let tidy = match self.graph.node(id).clone() {
            Node::Sum(terms, constant) => {
                let mut terms: Vec<_> =
                    terms.into_iter().map(|(weight, term)| self.term(weight, term)).collect();
                terms.sort_by_key(|(weight, _)| weight.is_negative());
                self.graph.sum(terms, constant).0
            }
            Node::Max(parts) => self.largest(parts).0,
            node => {
                node.children().into_iter().for_each(|child| _ = self.node(child));
                self.graph.rebuilt(&node, |child| self.known[&child])
            }
        };
        self.known.insert(id, tidy);
        tidy
    }

    fn term(&mut self, weight: Rational, term: Expr) -> (Rational, Expr) {
        match self.graph.node(term.0).clone() {
            Node::Max(parts) if weight.is_negative() && parts[1] != self.opposite(parts[0]) => {
                let opposites: Vec<Expr> =
                    parts.into_iter().map(|part| self.opposite(part)).collect();
                let opposites = opposites.into_iter().map(|part| self.value(part)).collect();
                (-weight, self.graph.min(opposites))
            }
            _ => (weight, self.value(term)),
        }
    }

    /// `v − a` and `−v − a` become `abs(v) − a`.
    fn largest(&mut self, mut parts: Vec<Expr>) -> Expr {
        let mut tidy = Vec::new();
        while !parts.is_empty() {
            let part = parts.remove(0);
            let form = Form::of(&self.graph, part);
            let is_opposed = parts.contains(&self.opposite(part));
            let constant = if is_opposed { Rational::ZERO } else { form.constant.clone() };
            let inner = form.shifted(-&constant);
            let partner = inner.negated().shifted(constant.clone()).build(&mut self.graph);
            let inner = inner.build(&mut self.graph);
            tidy.push(match parts.iter().position(|other| *other == partner) {
                Some(index) => {
                    parts.remove(index);
                    let inner = self.value(inner);
                    let size = self.graph.abs(inner);
                    self.graph.sum(vec![(Rational::ONE, size)], constant)
                }
                None => self.value(part),
            });
        }
        self.graph.max(tidy)
    }
}
