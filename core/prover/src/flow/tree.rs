//! Carries a start or a cell forward, and halves it wherever its enclosure fails.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opacert_kernel::flow::Set;

use super::carrier::Carrier;
use super::forks::Forks;
use super::pipe::Goal;
use super::route::{Route, keeping};
use super::stem::{Shortfall, Stem, Task};

pub struct Tree {
    stems: Forks<Stem>,
    /// How many halvings may follow each other.
    depth: usize,
}

impl Tree {
    pub fn new(root: Set, symbols: usize, depth: usize) -> Self {
        Self { stems: Forks::Leaf(Stem::new(keeping(root, symbols), 0)), depth }
    }

    /// Goes on towards the goal, until the work has passed the mark.
    pub fn extend(&mut self, carrier: &Carrier, goal: Goal, mark: u64) -> Result<(), Shortfall> {
        let is_stuck = &AtomicBool::new(false);
        let task = Task { carrier, goal, depth: self.depth, mark, is_stuck };
        let work = |stem: &mut Stem| {
            stem.extend(task)
                .inspect_err(|why| _ = is_stuck.fetch_or(*why != Shortfall::Work, Relaxed))
        };
        self.stems.grow(&work, |why| *why != Shortfall::Work)
    }

    pub fn route(&self) -> Route {
        self.stems.route(&Stem::route)
    }

    pub fn stems(&mut self) -> Vec<&mut Stem> {
        self.stems.leaves()
    }
}
