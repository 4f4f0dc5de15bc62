//! Copies formulas into normal form.

use opacert_model::{Cond, Expr, Function, Graph, Id, Node, Rational, Relation};
use rustc_hash::FxHashMap;

use super::facts::Literal;
use super::{Form, Terms};

/// Longer constants are kept as bounded atoms, so that repeated squaring cannot fill the memory.
const MOST_FACTOR_BITS: usize = 2048;

/// The copies that have been made of one graph's nodes.
#[derive(Clone, Debug)]
pub struct Lowering {
    /// What stands for each variable.
    arguments: Vec<Form>,
    values: FxHashMap<Id, Form>,
    /// A condition and its opposite.
    conditions: FxHashMap<Id, [Cond; 2]>,
}

impl Lowering {
    pub fn new(arguments: Vec<Form>) -> Self {
        Self { arguments, values: FxHashMap::default(), conditions: FxHashMap::default() }
    }

    pub fn values(&mut self, terms: &mut Terms, source: &Graph, roots: &[Expr]) -> Vec<Form> {
        self.copy(terms, source, roots.iter().map(|root| root.0));
        roots.iter().map(|root| self.values[&root.0].clone()).collect()
    }

    /// The condition and its opposite.
    pub fn condition(&mut self, terms: &mut Terms, source: &Graph, root: Cond) -> [Cond; 2] {
        self.copy(terms, source, [root.0]);
        self.conditions[&root.0]
    }

    fn copy(&mut self, terms: &mut Terms, source: &Graph, roots: impl IntoIterator<Item = Id>) {
        for id in source.reachable(roots) {
            if self.values.contains_key(&id) || self.conditions.contains_key(&id) {
                continue;
            }
            let node = source.node(id);
            if let Some(pair) = self.copy_condition(terms, node) {
                self.conditions.insert(id, pair);
            } else if let Some(form) = self.copy_value(terms, node) {
                self.values.insert(id, form);
            }
        }
    }

    fn copy_value(&self, terms: &mut Terms, node: &Node) -> Option<Form> {
        let of = |value: &Expr| &self.values[&value.0];
        Some(match node {
            Node::Constant(constant) => Form::constant(constant.clone()),
            Node::Variable(index) => self.arguments[*index].clone(),
            Node::Sum(parts, constant) => {
                let start = Form::constant(constant.clone());
                parts.iter().fold(start, |sum, (weight, part)| sum.plus(weight, of(part)))
            }
            Node::Product(a, b) => terms.product(of(a), of(b)),
            Node::Apply(function, argument) => terms.apply(function, of(argument)),
            Node::Max(parts) => terms.max(parts.iter().map(|part| of(part).clone()).collect()),
            Node::If(test, a, b) => terms.choose(self.conditions[&test.0], of(a), of(b)),
            Node::Hold(value) => {
                let value = terms.intern(of(value));
                let held = terms.graph.hold(value);
                terms.admit(held)
            }
            _ => return None,
        })
    }

    fn copy_condition(&self, terms: &mut Terms, node: &Node) -> Option<[Cond; 2]> {
        let side = |parts: &[Cond], side: usize| {
            parts.iter().map(|part| self.conditions[&part.0][side]).collect()
        };
        Some(match node {
            Node::Compare(value, relation) => terms.compare(&self.values[&value.0], *relation),
            Node::All(parts) => {
                [terms.join(side(parts, 0), true), terms.join(side(parts, 1), false)]
            }
            Node::Any(parts) => {
                [terms.join(side(parts, 0), false), terms.join(side(parts, 1), true)]
            }
            Node::Not(inner) => [1, 0].map(|side| self.conditions[&inner.0][side]),
            _ => return None,
        })
    }
}

impl Terms {
    fn product(&mut self, a: &Form, b: &Form) -> Form {
        for (factor, other) in [(a, b), (b, a)] {
            if let Some(factor) = factor.as_constant().filter(|it| it.bits() <= MOST_FACTOR_BITS) {
                return other.scaled(factor);
            }
        }
        let leading = |form: &Form| form.weights.values().next().cloned().unwrap_or(Rational::ONE);
        let [first, second] = [a, b].map(|form| self.intern(&form.scaled(&leading(form).pow(-1))));
        let product = if first == second {
            self.graph.apply(Function::Power(2.into()), first)
        } else {
            self.graph.product(first.min(second), first.max(second))
        };
        self.admit(product).scaled(&(leading(a) * leading(b)))
    }

    fn apply(&mut self, function: &Function, argument: &Form) -> Form {
        let argument = match function {
            Function::Power(exponent) if exponent.is_zero() => {
                return Form::constant(Rational::ONE);
            }
            Function::Power(exponent) if *exponent == Rational::ONE => return argument.clone(),
            // A root's value where it is undefined is ours to choose, and this choice has an envelope.
            Function::Power(exponent) if exponent.is_positive() && !exponent.is_integer() => {
                &self.max(vec![argument.clone(), Form::constant(Rational::ZERO)])
            }
            _ => argument,
        };
        let argument = self.intern(argument);
        let value = self.graph.apply(function.clone(), argument);
        self.admit(value)
    }

    fn max(&mut self, parts: Vec<Form>) -> Form {
        let mut parts: Vec<Expr> =
            self.contenders(parts).iter().map(|it| self.intern(it)).collect();
        parts.sort_unstable();
        parts.dedup();
        let largest = self.graph.max(parts);
        self.admit(largest)
    }

    fn choose(&mut self, [test, opposite]: [Cond; 2], then: &Form, otherwise: &Form) -> Form {
        if then == otherwise || self.is_impossible(opposite) {
            return then.clone();
        }
        if self.is_impossible(test) {
            return otherwise.clone();
        }
        self.opposites.entry(test).or_insert(opposite);
        let (then, otherwise) = (self.intern(then), self.intern(otherwise));
        let choice = self.graph.choose(test, then, otherwise);
        self.admit(choice)
    }

    fn compare(&mut self, form: &Form, relation: Relation) -> [Cond; 2] {
        if relation == Relation::Equal {
            let sides = [form.clone(), form.negated()];
            let sides = sides.map(|form| self.condition(&Literal { form, is_strict: true }));
            let value = self.intern(form);
            return [self.graph.compare(value, relation), self.join(sides.into(), false)];
        }
        let literal = Literal { form: form.clone(), is_strict: relation == Relation::Above };
        [self.condition(&literal), self.condition(&literal.opposite())]
    }

    /// All of the parts, or any of them, with nested ones of the same kind spliced in.
    pub fn join(&mut self, parts: Vec<Cond>, all: bool) -> Cond {
        if parts.iter().any(|part| self.graph.as_truth(*part) == Some(!all)) {
            return self.graph.truth(!all);
        }
        let mut flat: Vec<Cond> = parts.into_iter().flat_map(|it| self.spliced(it, all)).collect();
        flat.sort_unstable();
        if all { self.graph.all(flat) } else { self.graph.any(flat) }
    }

    /// The conditions that this one joins by `and` (if `all`) or by `or`.
    pub fn spliced(&self, condition: Cond, all: bool) -> Vec<Cond> {
        match (self.graph.node(condition.0), all) {
            (Node::All(parts), true) | (Node::Any(parts), false) => parts.clone(),
            _ => vec![condition],
        }
    }
}
