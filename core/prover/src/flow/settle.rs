//! Looks for a cell around a set that leads back into itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opacert_kernel::flow::{Cell, Face, Set, Span};

use super::numbers::{ends, widened};
use super::route::open_sets;
use super::tree::{Goal, Task, Tree};

/// A cell is first sought after so many steps, and then whenever their number has doubled.
/// The second is for a certificate that has a tail of its own.
const FIRST: (usize, usize) = (16, 256);
/// One search may take the work of so many runs of that length.
const RUNS: u64 = 24;
/// With a horizon, only if that is so many times as far.
pub const FAR_HORIZON: usize = 16;
/// The room in a cell, as a share of each width, and how often it may grow.
const ROOM: f64 = 0.15;
const GROWINGS: usize = 4;
/// A gap has at least this share of its largest size as room, so that sets need not wait for it to vanish.
const GAP_ROOM: f64 = 0.02;
/// The searches after one number of steps may take this share of all work.
const SHARE: f64 = 0.08;

impl Tree<'_> {
    /// A new cell around the latest sets, if it is time to look for one.
    pub fn tail_around(&self, history: &[Set], mark: u64) -> Option<usize> {
        let (carrier, set) = (self.carrier, history.last()?);
        let first = if carrier.flow.tail.is_some() { FIRST.1 } else { FIRST.0 };
        let step = set.step().filter(|step| *step >= first && step.is_power_of_two())?;
        let (in_vain, before) = (self.tails.in_vain.get(step.ilog2() as usize)?, carrier.work());
        let is_due = carrier.flow.last.is_none_or(|last| last > FAR_HORIZON * step)
            && !carrier.stepper.is_timed()
            && in_vain.load(Relaxed) as f64 <= SHARE * before as f64;
        is_due.then_some(())?;
        let moved = || history.iter().rev().filter(|set| set.step().is_some());
        let latest: Vec<Set> = moved().take(step / 4 + 1).step_by(step / 16).cloned().collect();
        let gap = |state: usize| {
            let twin =
                state.checked_sub(carrier.flow.drawn).filter(|_| !carrier.is_fixed(state))?;
            let gap = |set: &Set| {
                set.values()[state].form.plus(-Span::ONE, &set.values()[twin].form).range()
            };
            let (lower, upper) = ends(moved().step_by(step / 16).map(gap).reduce(Span::hull)?);
            Some(GAP_ROOM * upper.max(-lower))
        };
        let rooms: Vec<f64> = (0..carrier.flow.states).map(|it| gap(it).unwrap_or(0.0)).collect();
        let mark = mark.min(before + RUNS * step as u64 * carrier.work_of_a_move(set));
        let grown = |may_lean| self.grown(latest.clone(), &rooms, step, may_lean, mark);
        let found = [true, false].into_iter().find_map(grown);
        in_vain.fetch_add(if found.is_some() { 0 } else { carrier.work() - before }, Relaxed);
        found
    }

    /// Grows a cell around the sets until it leads back into itself within so many steps. `rooms`
    /// has the least room for each state.
    fn grown(
        &self,
        mut sets: Vec<Set>,
        rooms: &[f64],
        steps: usize,
        may_lean: bool,
        mark: u64,
    ) -> Option<usize> {
        let carrier = self.carrier;
        let (number, mut cell) = (carrier.new_cell(), Cell::default());
        for growing in 0..GROWINGS {
            let all: Vec<&Set> = sets.iter().collect();
            if growing < 2 {
                cell = Cell { step: 0, ..carrier.enclose(&all, ROOM, may_lean)? };
                let roomy = cell.faces.iter_mut().filter(|face| rooms[face.state] > 0.0);
                roomy.for_each(|Face { state, range, .. }| *range = widened(*range, rooms[*state]));
            } else {
                carrier.grow(&mut cell, &all, 1.0, (ROOM, ROOM));
            }
            let (cell, has_failed) = (Arc::new(cell.clone()), AtomicBool::new(false));
            let task =
                Task::new(Goal::Return(number, &cell, steps), self.tails.forks, mark, &has_failed);
            let route = self.begin(carrier.stepper.open(&cell)?, sets[0].keeps, task);
            let route = route?;
            let outside = open_sets([&route]);
            if outside.is_empty() {
                let is_entered = carrier.enters(&sets[0], &cell);
                self.tails.cells.write().expect("no search panics").push((number, cell, route));
                return is_entered.then_some(number);
            }
            sets.extend(outside.into_iter().cloned());
        }
        None
    }
}
