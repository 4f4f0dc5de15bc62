//! What a node keeps of the rows about deep terms.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opacert_kernel::Term;

use crate::fact::Fact;
use crate::givens::{Given, Role};
use crate::sweep::{Copies, Sweep};

#[derive(Clone, Default)]
pub struct DeepRows<'a> {
    /// With whether the sweep has summarised each.
    pub rows: Vec<(Given, bool)>,
    /// The cases of a goal share one, which grows as they need.
    pub sweep: Option<Arc<Mutex<Sweep<'a>>>>,
    /// The spans of the variables and of their gaps, with the widths that the sweep started from.
    pub leaves: Vec<(usize, f64)>,
    pub gaps: Vec<([Term; 2], usize)>,
    pub copies: Copies,
    pub has_tried_the_corner: bool,
}

impl<'a> DeepRows<'a> {
    pub fn sweep(&self) -> Option<MutexGuard<'_, Sweep<'a>>> {
        Some(self.sweep.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn goals(&self) -> impl Iterator<Item = &Fact> {
        self.rows.iter().filter(|(row, _)| row.role == Role::Goal).map(|(row, _)| &row.fact)
    }
}
