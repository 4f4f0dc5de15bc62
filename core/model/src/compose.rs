//! The rest of the grammar in terms of the graph's nodes, and copying between graphs.

use rustc_hash::FxHashMap;

use crate::{Cond, Expr, Function, Graph, Id, Node, Rational, Relation};

impl Graph {
    pub fn scaled(&mut self, factor: Rational, value: Expr) -> Expr {
        self.sum(vec![(factor, value)], Rational::ZERO)
    }

    pub fn negated(&mut self, value: Expr) -> Expr {
        self.scaled(-Rational::ONE, value)
    }

    pub fn difference(&mut self, a: Expr, b: Expr) -> Expr {
        self.sum(vec![(Rational::ONE, a), (-Rational::ONE, b)], Rational::ZERO)
    }

    pub fn quotient(&mut self, a: Expr, b: Expr) -> Expr {
        let reciprocal = self.apply(Function::Power(-Rational::ONE), b);
        self.product(a, reciprocal)
    }

    /// # Panics
    /// If there are no parts.
    pub fn min(&mut self, parts: Vec<Expr>) -> Expr {
        let negated = parts.into_iter().map(|part| self.negated(part)).collect();
        let largest = self.max(negated);
        self.negated(largest)
    }

    pub fn abs(&mut self, value: Expr) -> Expr {
        let negated = self.negated(value);
        self.max(vec![value, negated])
    }

    pub fn relu(&mut self, value: Expr) -> Expr {
        let zero = self.constant(Rational::ZERO);
        self.max(vec![value, zero])
    }

    /// 1/2 + tanh(v/2)/2.
    pub fn sigmoid(&mut self, value: Expr) -> Expr {
        let half = Rational::new(1, 2);
        let halved = self.scaled(half.clone(), value);
        let centred = self.apply(Function::Tanh, halved);
        self.sum(vec![(half.clone(), centred)], half)
    }

    pub fn clamp(&mut self, value: Expr, low: Expr, high: Expr) -> Expr {
        let raised = self.max(vec![value, low]);
        self.min(vec![raised, high])
    }

    /// `a >= b`, `a > b` or `a == b`.
    pub fn relate(&mut self, a: Expr, relation: Relation, b: Expr) -> Cond {
        let difference = self.difference(a, b);
        self.compare(difference, relation)
    }

    /// Splits `2*x` into its factors. Any other formula has a weight of 1.
    pub fn weighted(&self, value: Expr) -> (Rational, Expr) {
        match self.node(value.0) {
            Node::Sum(terms, constant) if terms.len() == 1 && constant.is_zero() => {
                terms[0].clone()
            }
            _ => (Rational::ONE, value),
        }
    }

    /// Builds a node like the given one here, with `part(child)` in the place of each child.
    pub fn rebuilt(&mut self, node: &Node, part: impl Fn(Id) -> Id) -> Id {
        let expr = |old: &Expr| Expr(part(old.0));
        let cond = |old: &Cond| Cond(part(old.0));
        match node {
            Node::Constant(value) => self.constant(value.clone()).0,
            Node::Variable(index) => self.variable(*index).0,
            Node::Sum(terms, constant) => {
                let terms = terms.iter().map(|(weight, term)| (weight.clone(), expr(term)));
                self.sum(terms.collect(), constant.clone()).0
            }
            Node::Product(a, b) => self.product(expr(a), expr(b)).0,
            Node::Apply(function, argument) => self.apply(function.clone(), expr(argument)).0,
            Node::Max(parts) => self.max(parts.iter().map(expr).collect()).0,
            Node::If(condition, a, b) => self.choose(cond(condition), expr(a), expr(b)).0,
            Node::Hold(value) => self.hold(expr(value)).0,
            Node::Compare(value, relation) => self.compare(expr(value), *relation).0,
            Node::All(parts) => self.all(parts.iter().map(cond).collect()).0,
            Node::Any(parts) => self.any(parts.iter().map(cond).collect()).0,
            Node::Not(condition) => self.not(cond(condition)).0,
        }
    }

    /// Copies `roots` of `source` here, with `arguments[i]` in the place of its variable `i`.
    ///
    /// # Panics
    /// If the roots mention a variable that has no argument.
    pub fn import(&mut self, source: &Graph, roots: &[Id], arguments: &[Expr]) -> Vec<Id> {
        let mut copies: FxHashMap<Id, Id> = FxHashMap::default();
        for id in source.reachable(roots.iter().copied()) {
            let copy = match source.node(id) {
                Node::Variable(index) => arguments[*index].0,
                node => self.rebuilt(node, |child| copies[&child]),
            };
            copies.insert(id, copy);
        }
        roots.iter().map(|root| copies[root]).collect()
    }

    /// [`Self::import`] for values.
    pub fn import_values(
        &mut self,
        source: &Graph,
        roots: &[Expr],
        arguments: &[Expr],
    ) -> Vec<Expr> {
        let roots: Vec<Id> = roots.iter().map(|root| root.0).collect();
        self.import(source, &roots, arguments).into_iter().map(Expr).collect()
    }

    /// [`Self::import`] for a condition.
    pub fn import_condition(&mut self, source: &Graph, root: Cond, arguments: &[Expr]) -> Cond {
        Cond(self.import(source, &[root.0], arguments)[0])
    }
}
