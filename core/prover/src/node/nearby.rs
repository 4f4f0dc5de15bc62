//! A case of the goal with only the premises about its own variables.
//!
//! In a plant of hundreds of sparsely coupled states, each way of failing is about a few of them. Its
//! program then has tens of columns and not thousands, and a contradiction among fewer facts is one still.

use std::collections::BTreeSet;
use std::sync::Arc;

use opacert_kernel::{Shape, Table};
use rustc_hash::FxHashMap;

use super::Node;
use crate::fact::Fact;
use crate::givens::{Given, Role};

/// With fewer columns, the whole program is quick enough.
const WIDE: usize = 400;
/// Of a case that is tried by itself, and of a premise that is offered to it.
const MOST_VARIABLES: usize = 32;

/// The premises that have few variables.
pub(super) struct Premises {
    all: Vec<(Given, Vec<usize>)>,
    by_variable: FxHashMap<usize, Vec<usize>>,
}

fn variables(table: &Table, fact: &Fact) -> Vec<usize> {
    let terms = table.below(vec![table.formula(fact.statement()).entry()], |_| false);
    let variable =
        |term| if let Shape::Variable(index) = *table.shape(term) { Some(index) } else { None };
    terms.into_iter().filter_map(variable).collect()
}

impl Premises {
    fn about(&self, variables: &BTreeSet<usize>) -> BTreeSet<usize> {
        variables.iter().filter_map(|it| self.by_variable.get(it)).flatten().copied().collect()
    }

    /// Those within the variables and their partners, such as the decoy's copy of a state.
    fn near(&self, own: BTreeSet<usize>) -> Vec<Given> {
        let pairs =
            self.about(&own).into_iter().map(|at| &self.all[at].1).filter(|it| it.len() == 2);
        let near: BTreeSet<usize> = pairs.flatten().copied().chain(own).collect();
        let premises = self.about(&near).into_iter().map(|at| &self.all[at]);
        let inside = premises.filter(|(_, variables)| variables.iter().all(|it| near.contains(it)));
        inside.map(|(given, _)| given.clone()).collect()
    }
}

impl Node<'_> {
    /// Before the goal is split.
    pub(super) fn index_premises(&mut self) {
        if self.atoms.relaxation.width() < WIDE || self.query.variables.len() <= MOST_VARIABLES {
            return;
        }
        let givens = self.rows.iter().chain(self.choices.iter().map(|choice| &choice.given));
        let givens = givens.filter(|given| given.role != Role::Definition);
        let all = givens.map(|given| (given.clone(), variables(self.table, &given.fact)));
        let all: Vec<_> = all.filter(|(_, variables)| variables.len() <= MOST_VARIABLES).collect();
        let mut by_variable: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (place, (_, variables)) in all.iter().enumerate() {
            variables.iter().for_each(|it| by_variable.entry(*it).or_default().push(place));
        }
        self.premises = Some(Arc::new(Premises { all, by_variable }));
    }

    /// For a node that has just assumed a case of a wide goal: one with that case and the premises near it.
    pub fn nearby(&mut self, case: &Fact) -> Option<Self> {
        let premises = self.premises.take()?;
        let own = Some(variables(self.table, case)).filter(|own| own.len() <= MOST_VARIABLES)?;
        let incoming = [premises.near(own.into_iter().collect()), self.incoming.clone()].concat();
        Some(Self {
            solved: self.solved.clone(),
            ..Self::of(self.query, self.table, self.depth, incoming)
        })
    }
}
