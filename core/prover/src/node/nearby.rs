//! A case of the goal with only the premises about its own variables.
//!
//! In a plant of hundreds of sparsely coupled states, each way of failing is about a few of them. Its
//! program then has tens of columns and not thousands, and a contradiction among fewer facts is one still.

use std::sync::Arc;

use super::Node;
use crate::fact::Fact;
use crate::premises::{MOST_VARIABLES, Premises, variables};

/// With fewer columns, the whole program is quick enough.
const WIDE: usize = 400;
/// Fewer do not pay for a pass over all premises, and each of many cases may split into two.
const MANY_CASES: usize = 32;

impl Node<'_> {
    /// Before the goal is split into so many cases.
    pub(super) fn index_premises(&mut self, cases: usize) {
        let is_wide = self.atoms.relaxation.width() >= WIDE && cases >= MANY_CASES;
        if !is_wide || self.query.variables.len() <= MOST_VARIABLES {
            return;
        }
        let givens = self.rows.iter().chain(self.choices.iter().map(|choice| &choice.given));
        self.premises = Some(Arc::new(Premises::of(self.table, givens)));
    }

    /// For a node that has just assumed a case of a wide goal: one with that case and the premises near it.
    pub fn nearby(&mut self, case: &Fact) -> Option<Self> {
        let premises = self.premises.take()?;
        let own = Some(variables(self.table, case)).filter(|own| own.len() <= MOST_VARIABLES)?;
        let incoming = [premises.near(own.into_iter().collect()), self.incoming.clone()].concat();
        Some(self.afresh(incoming))
    }
}
