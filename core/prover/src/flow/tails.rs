//! Cells that lead back into themselves after some steps, so that a set which enters one is done.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, RwLock};

use opacert_kernel::flow::{Cell, Set};

use super::carrier::{Carrier, MOST_STEPS};
use super::route::{Cells, Route};

/// A set is tried against the known cells after every so many steps.
const LOOK_EVERY: usize = 4;

#[derive(Default)]
pub struct Tails {
    pub cells: RwLock<Vec<(usize, Arc<Cell>, Route)>>,
    /// The work that was in vain, by the logarithm of the step.
    pub in_vain: [AtomicU64; MOST_STEPS.ilog2() as usize + 2],
    /// How often in a row a cell may be split.
    pub forks: usize,
}

impl Tails {
    pub fn all(&self) -> Cells {
        let cells = self.cells.read().expect("no search panics");
        cells.iter().map(|(number, cell, route)| (*number, (cell.clone(), route.clone()))).collect()
    }

    pub fn entered_by(&self, carrier: &Carrier, set: &Set) -> Option<usize> {
        set.step().filter(|step| step.is_multiple_of(LOOK_EVERY))?;
        let cells = self.cells.read().expect("no search panics");
        cells.iter().rev().find(|(_, cell, _)| carrier.enters(set, cell)).map(|it| it.0)
    }
}
