//! Finds the premises that are about some variables.

use std::collections::BTreeSet;

use opacert_kernel::{Shape, Table};
use rustc_hash::FxHashMap;

use crate::fact::Fact;
use crate::givens::{Given, Role};

/// Of a case that is tried by itself, and of a premise that is offered to it.
pub const MOST_VARIABLES: usize = 32;

/// The premises that have few variables.
pub struct Premises {
    all: Vec<(Given, Vec<usize>)>,
    by_variable: FxHashMap<usize, Vec<usize>>,
}

pub fn variables(table: &Table, fact: &Fact) -> Vec<usize> {
    let terms = table.below(vec![table.formula(fact.statement()).entry()], |_| false);
    let variable =
        |term| if let Shape::Variable(index) = *table.shape(term) { Some(index) } else { None };
    terms.into_iter().filter_map(variable).collect()
}

impl Premises {
    pub fn of<'a>(table: &Table, givens: impl Iterator<Item = &'a Given>) -> Self {
        let givens = givens.filter(|given| given.role != Role::Definition);
        let all = givens.map(|given| (given.clone(), variables(table, &given.fact)));
        let all: Vec<_> = all.filter(|(_, variables)| variables.len() <= MOST_VARIABLES).collect();
        let mut by_variable: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (place, (_, variables)) in all.iter().enumerate() {
            variables.iter().for_each(|it| by_variable.entry(*it).or_default().push(place));
        }
        Self { all, by_variable }
    }

    fn about(&self, variables: &BTreeSet<usize>) -> BTreeSet<usize> {
        variables.iter().filter_map(|it| self.by_variable.get(it)).flatten().copied().collect()
    }

    /// Those within the variables and their partners, such as the decoy's copy of a state.
    pub fn near(&self, own: BTreeSet<usize>) -> Vec<Given> {
        let pairs =
            self.about(&own).into_iter().map(|at| &self.all[at].1).filter(|it| it.len() == 2);
        let near: BTreeSet<usize> = pairs.flatten().copied().chain(own).collect();
        let premises = self.about(&near).into_iter().map(|at| &self.all[at]);
        let inside = premises.filter(|(_, variables)| variables.iter().all(|it| near.contains(it)));
        inside.map(|(given, _)| given.clone()).collect()
    }
}
