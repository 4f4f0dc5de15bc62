//! From a query to the formula that a derivation must refute.

use opacert_model::{Cond, Expr, Id, Node, Query, Relation};
use rustc_hash::FxHashMap;

use self::Lowered::{Truth, Value};
use crate::{Formula, Inequality, Linear, Shape, Table, Term};

/// What becomes of a sum that has a term other than a variable. Either way it keeps its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sums {
    /// It is written out wherever it is used.
    Flattened,
    /// It is a group, so that each stage of a long computation mentions only a few before it.
    Staged,
}

impl Sums {
    /// The first line of a derivation that starts from staged sums.
    pub const STAGED: &str = "staged\n";

    /// Those that a derivation starts from, and the rest of it.
    pub(crate) fn of(derivation: &str) -> (Self, &str) {
        let rest = derivation.strip_prefix(Self::STAGED);
        rest.map_or((Self::Flattened, derivation), |rest| (Self::Staged, rest))
    }
}

enum Lowered {
    Value(Linear),
    Truth(Formula),
}

/// The query's premise, and the opposite of its conclusion: a counterexample meets both.
pub fn lower(query: &Query, table: &Table, sums: Sums) -> [Formula; 2] {
    let is_computed = |(term, _): &(Term, _)| !matches!(*table.shape(*term), Shape::Variable(_));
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
                let sum = Linear::sum(parts, constant.clone());
                let is_stage = sums == Sums::Staged && sum.terms().iter().any(is_computed);
                Value(if is_stage { table.held(sum) } else { sum })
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
