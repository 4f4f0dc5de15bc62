//! Ever finer atlases.

use opacert_kernel::flow::Set;

use super::atlas::{Atlas, Plan};
use super::carrier::Carrier;
use super::route::{Cells, Route};
use super::stem::Shortfall;

/// The cells of the first atlas, their growth from one to the next, and their limit.
const CELLS: (usize, usize, usize) = (4, 3, 1000);
/// An atlas gathers its sets about so often before the step that the last one got to. If it has
/// switches, it does so at every step, since each may split them.
const GATHERINGS: usize = 6;

pub struct Atlases {
    start: Set,
    latest: Atlas,
    /// The furthest step that an earlier one got to.
    reached: usize,
}

impl Atlases {
    pub fn new(start: Set) -> Self {
        let latest = Atlas::new(Plan { cells: CELLS.0, stride: 1, may_lean: false });
        Self { start, latest, reached: 0 }
    }

    pub fn reached(&self) -> usize {
        self.reached.max(self.latest.step())
    }

    pub fn are_used_up(&self) -> bool {
        self.latest.plan.cells > CELLS.2
    }

    /// Tries one after another until the work has passed the mark.
    pub fn go_on(&mut self, carrier: &Carrier, mark: u64) -> Option<(Route, Cells)> {
        while !self.are_used_up() {
            let reached = match self.latest.chart(carrier, &self.start, mark) {
                Ok(found) => return Some(found),
                Err(Shortfall::Work) => break,
                Err(Shortfall::Stuck(step)) => step,
            };
            let mut plan = self.latest.plan;
            plan.may_lean ^= true;
            if !plan.may_lean {
                plan.cells *= CELLS.1;
                if !carrier.has_switched() {
                    plan.stride = plan.stride.max(reached / GATHERINGS).max(2);
                }
            }
            (self.latest, self.reached) = (Atlas::new(plan), self.reached.max(reached));
        }
        None
    }
}
