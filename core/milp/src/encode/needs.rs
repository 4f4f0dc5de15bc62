//! Finds which nodes a program needs, and from which side.
//!
//! A maximum that is only ever bounded from above needs no binary: letting it float higher than
//! its parts gains a solver nothing.

use std::collections::BTreeMap;

use opacert_model::{Cond, Id, Node, Relation};

use super::Goal;
use crate::normal::{Form, Terms};

#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    /// For a value: a solver gains by overstating it.
    pub capped: bool,
    /// For a value: a solver gains by understating it.
    floored: bool,
    /// For a condition: it needs an indicator as it stands.
    pub firm: bool,
    /// For a condition: it needs an indicator for holding with the margin.
    pub soft: bool,
}

const NONE: Need = Need { capped: false, floored: false, firm: false, soft: false };
const CAPPED: Need = Need { capped: true, ..NONE };
const EXACT: Need = Need { floored: true, ..CAPPED };
const FIRM: Need = Need { firm: true, ..NONE };
const SOFT: Need = Need { soft: true, ..NONE };

#[derive(Default)]
struct Pending(BTreeMap<Id, Need>);

/// The atoms and conditions in use, children first. A comparison that the goal demands outright
/// needs no indicator, and is left out.
pub fn needs(terms: &Terms, goal: &Goal) -> Vec<(Id, Need)> {
    let mut pending = Pending::default();
    for (conditions, need) in [(&goal.firm, FIRM), (&goal.soft, SOFT)] {
        for condition in conditions {
            if !pending.comparison(terms, *condition) {
                pending.add(condition.0, need);
            }
        }
    }
    goal.value.into_iter().for_each(|value| pending.form(&terms.form(value), CAPPED));
    let mut found = Vec::new();
    while let Some((id, need)) = pending.0.pop_last() {
        found.push((id, need));
        let mut values = |values: &[_], need| {
            terms.forms(values).iter().for_each(|form| pending.form(form, need));
        };
        match terms.graph.node(id) {
            Node::Product(a, b) => values(&[*a, *b], EXACT),
            Node::Apply(_, argument) => values(&[*argument], EXACT),
            Node::Hold(value) => values(&[*value], need),
            Node::Max(parts) => {
                let parts = terms.contenders(terms.forms(parts));
                parts.iter().for_each(|part| pending.form(part, need));
            }
            Node::If(test, then, otherwise) => {
                values(&[*then, *otherwise], need);
                pending.add(test.0, FIRM);
                pending.add(terms.opposites[test].0, FIRM);
            }
            Node::All(parts) | Node::Any(parts) => {
                parts.iter().for_each(|part| pending.add(part.0, need));
            }
            _ => drop(pending.comparison(terms, Cond(id))),
        }
    }
    found.reverse();
    found
}

impl Pending {
    fn add(&mut self, id: Id, need: Need) {
        let known = self.0.entry(id).or_default();
        known.capped |= need.capped;
        known.floored |= need.floored;
        known.firm |= need.firm;
        known.soft |= need.soft;
    }

    fn form(&mut self, form: &Form, need: Need) {
        let flipped = Need { capped: need.floored, floored: need.capped, ..NONE };
        for (atom, weight) in &form.weights {
            self.add(atom.0, if weight.is_positive() { need } else { flipped });
        }
    }

    /// False if the condition is no comparison.
    fn comparison(&mut self, terms: &Terms, condition: Cond) -> bool {
        let Node::Compare(value, relation) = terms.graph.node(condition.0) else { return false };
        self.form(&terms.form(*value), if *relation == Relation::Equal { EXACT } else { CAPPED });
        true
    }
}
