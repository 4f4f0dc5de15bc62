//! The condition under which a formula is defined.

use rustc_hash::FxHashMap;

use crate::{Cond, Expr, Function, Graph, Id, Node, Relation};

impl Graph {
    /// True where every subterm of the roots is defined, the branch that an `if` passes over aside.
    pub fn defined(&mut self, roots: &[Id]) -> Cond {
        let mut defined: FxHashMap<Id, Cond> = FxHashMap::default();
        for id in self.reachable(roots.iter().copied()) {
            let parts = match self.node(id).clone() {
                Node::Apply(function, argument) => {
                    vec![defined[&argument.0], self.in_domain(&function, argument)]
                }
                Node::If(condition, then, otherwise) => {
                    let opposite = self.not(condition);
                    let then = self.implies(condition, defined[&then.0]);
                    vec![defined[&condition.0], then, self.implies(opposite, defined[&otherwise.0])]
                }
                node => node.children().iter().map(|child| defined[child]).collect(),
            };
            defined.insert(id, self.all(parts));
        }
        self.all(roots.iter().map(|root| defined[root]).collect())
    }

    pub fn in_domain(&mut self, function: &Function, argument: Expr) -> Cond {
        match function {
            Function::Exp
            | Function::Sin
            | Function::Cos
            | Function::Tanh
            | Function::Atan
            | Function::Floor => self.truth(true),
            Function::Ln => self.compare(argument, Relation::Above),
            Function::Tan => {
                let cosine = self.apply(Function::Cos, argument);
                self.non_zero(cosine)
            }
            Function::Power(exponent) => match (exponent.is_integer(), exponent.is_negative()) {
                (true, false) => self.truth(true),
                (true, true) => self.non_zero(argument),
                (false, false) => self.compare(argument, Relation::AtLeast),
                (false, true) => self.compare(argument, Relation::Above),
            },
        }
    }

    fn non_zero(&mut self, value: Expr) -> Cond {
        let zero = self.compare(value, Relation::Equal);
        self.not(zero)
    }

    pub(crate) fn implies(&mut self, premise: Cond, conclusion: Cond) -> Cond {
        if self.as_truth(conclusion) == Some(true) {
            return conclusion;
        }
        let opposite = self.not(premise);
        self.any(vec![opposite, conclusion])
    }
}
