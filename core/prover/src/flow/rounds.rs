//! Takes turns at splitting and at gathering, with ever more work.

use std::sync::atomic::AtomicBool;

use opacert_kernel::flow::Set;

use super::atlas::{Atlas, Plan};
use super::carrier::{Carrier, WORK_PER_NODE};
use super::route::{Cells, Route};
use super::tree::{Goal, Task, Tree};

/// The work for each method in the first round, in nodes, and its growth from round to round.
const FIRST_ROUND: u64 = 500;
const GROWTH: u64 = 4;
const ROUNDS: usize = 8;
/// How many forks may follow each other.
const FORKS: usize = 40;
/// The cells of the first atlas, their growth from one to the next, and their limit.
const CELLS: (usize, usize, usize) = (4, 3, 1000);
/// An atlas gathers its sets about so often before the step that the last one got to. If it has
/// switches, it does so at every step, since each may split them.
const GATHERINGS: usize = 6;

struct Rounds<'a> {
    carrier: &'a Carrier<'a>,
    start: &'a Set,
    tree: Tree<'a>,
    /// For the next atlas.
    plan: Plan,
    /// A route from the start that leaves its sets open, and their step.
    outset: Option<(Route, usize)>,
}

/// The start's route, and the cells that it leads to.
pub fn search(carrier: &Carrier, start: &Set) -> Option<(Route, Cells)> {
    let plan = Plan { cells: CELLS.0, stride: 1, may_lean: false };
    let mut rounds = Rounds { carrier, start, tree: Tree::new(carrier), plan, outset: None };
    (0..ROUNDS).take_while(|_| !carrier.is_past(u64::MAX)).find_map(|round| {
        let (began, work) =
            (carrier.work(), FIRST_ROUND * WORK_PER_NODE * GROWTH.pow(round as u32));
        rounds.tree.tails.forks = 1 + round;
        let route = rounds.split(Goal::End, round, began + work);
        let found = route.map(|route| (route, rounds.tree.tails.all()));
        found.or_else(|| rounds.gather(work / 3, began + 2 * work))
    })
}

impl Rounds<'_> {
    fn split(&self, goal: Goal, late_forks: usize, mark: u64) -> Option<Route> {
        let has_failed = AtomicBool::new(false);
        let task = Task::new(goal, FORKS, mark, &has_failed).with_late_forks(late_forks);
        self.tree.begin(self.start.clone(), self.carrier.symbols, task)
    }

    /// Tries ever finer atlases until the work has passed the mark. Between them, the start may be
    /// split further with so much work.
    fn gather(&mut self, splitting: u64, mark: u64) -> Option<(Route, Cells)> {
        let (carrier, mut too_far) = (self.carrier, usize::MAX);
        while !carrier.is_past(mark) && self.plan.cells <= CELLS.2 {
            let known = self.outset.take();
            self.outset = known.or_else(|| Some((self.split(Goal::Reach(0), 0, mark)?, 0)));
            let (first, from) = self.outset.clone()?;
            let reached = match Atlas::new(carrier, self.plan, mark).chart(first, from) {
                Ok(found) => return Some(found),
                Err(_) if carrier.is_past(mark) => break,
                Err(reached) => reached,
            };
            self.plan.may_lean ^= true;
            if self.plan.may_lean {
                continue;
            } else if carrier.has_switched() {
                self.plan.cells *= CELLS.1;
                continue;
            }
            self.plan.stride = self.plan.stride.max((reached - from) / GATHERINGS).max(2);
            // Splitting the start alone loses nothing, so it goes as far as it can.
            let later = reached + reached / 2 + 1;
            let reach = || self.split(Goal::Reach(later), 0, carrier.work() + splitting);
            match (later < too_far).then(reach).flatten() {
                Some(first) => self.outset = Some((first, later)),
                // Sets that only just got there bear no gathering, however fine.
                None if reached == from && self.plan.cells > CELLS.0 * CELLS.1 => break,
                None => {
                    (too_far, self.plan.cells) = (too_far.min(later), self.plan.cells * CELLS.1)
                }
            }
        }
        None
    }
}
