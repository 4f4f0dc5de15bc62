//! From a query to the formula that a derivation must refute.

use opacert_model::{Cond, Expr, Id, Node, Query, Relation};
use rustc_hash::FxHashMap;

use self::Lowered::{Truth, Value};
use crate::{Formula, Inequality, Linear, Table};

enum Lowered {
    Value(Linear),
    Truth(Formula),
}

/// The query's premise, and the opposite of its conclusion: a counterexample meets both.
pub fn lower(query: &Query, table: &Table) -> [Formula; 2] {
    let mut values: FxHashMap<Id, Linear> = FxHashMap::default();
    let mut formulas: FxHashMap<Id, Formula> = FxHashMap::default();
    for id in query.graph.reachable([query.premise.0, query.conclusion.0]) {
        let value = |part: &Expr| &values[&part.0];
        let formula = |part: &Cond| formulas[&part.0];
        let lowered = match query.graph.node(id) {
            Node::Constant(constant) => Value(constant.clone().into()),
            Node::Variable(index) => Value(table.variable(*index).into()),
            Node::Sum(terms, constant) => {
                let parts = terms.iter().map(|(weight, term)| (weight, value(term)));
                Value(Linear::sum(parts, constant.clone()))
            }
            Node::Product(a, b) => Value(table.product(value(a), value(b))),
            Node::Apply(function, x) => Value(table.apply(function.clone(), value(x).clone())),
            Node::Max(parts) => Value(table.max(parts.iter().map(value).cloned().collect())),
            Node::If(condition, a, b) => {
                Value(table.choose(formula(condition), value(a).clone(), value(b).clone()))
            }
            Node::Hold(inner) => Value(table.held(value(inner).clone())),
            Node::Compare(x, Relation::Equal) => Truth(table.is_zero(value(x).clone())),
            Node::Compare(x, relation) => {
                let strict = *relation == Relation::Above;
                Truth(table.compare(Inequality { value: value(x).clone(), strict }))
            }
            Node::All(parts) => Truth(table.all(parts.iter().map(formula))),
            Node::Any(parts) => Truth(table.any(parts.iter().map(formula))),
            Node::Not(inner) => Truth(!formula(inner)),
        };
        match lowered {
            Value(value) => _ = values.insert(id, value),
            Truth(formula) => _ = formulas.insert(id, formula),
        }
    }
    [formulas[&query.premise.0], !formulas[&query.conclusion.0]]
}
