//! What a program is to find.

use opacert_model::{Cond, Expr};

use crate::normal::Normal;

/// No condition in it is a conjunction.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// These must hold.
    pub firm: Vec<Cond>,
    /// These must hold with the margin to spare, or fail by no more than it.
    pub soft: Vec<Cond>,
    /// This must be at least the margin.
    pub value: Option<Expr>,
}

impl Goal {
    /// The premise holds, and so does `case` by as much as it can. If that is trivial, as when the
    /// claim is that nothing meets the premise, the margin is the premise's.
    pub fn violate(normal: &Normal, case: Cond) -> Self {
        let firm = normal.premise.clone().unwrap_or_default();
        let goal = Self { firm, soft: normal.terms.spliced(case, true), value: None };
        if goal.soft.is_empty() { goal.centred() } else { goal }
    }

    /// The same conditions, met as far from all their edges as can be.
    pub fn centred(&self) -> Self {
        Self { firm: Vec::new(), soft: [&self.firm[..], &self.soft].concat(), value: self.value }
    }
}
