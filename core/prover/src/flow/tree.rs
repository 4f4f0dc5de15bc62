//! Carries a set forward, and splits it wherever its enclosure fails. A part ends at the horizon, in
//! the certificate's tail, or in a cell that is shown to lead back into itself.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use opacert_kernel::flow::{Cell, Set};

use super::carrier::Carrier;
use super::forks::Failure;
use super::route::{Cells, Route, Word};

/// A cell is first sought after so many steps, and then whenever their number has doubled.
const FIRST_CELL: usize = 16;
const MOST_STEPS: usize = 1 << 14;
/// The room in a cell, as a share of each width, and how often it may grow.
const ROOM: f64 = 0.2;
const GROWINGS: usize = 4;
/// A set is tried against the known cells after every so many steps.
const LOOK_EVERY: usize = 4;

pub struct Tree<'a> {
    carrier: &'a Carrier<'a>,
    /// Those that lead back into themselves.
    cells: RwLock<Vec<(usize, Arc<Cell>, Route)>>,
    /// The work at which it gives up.
    pub mark: u64,
    /// How often in a row a cell may be split.
    pub cell_forks: usize,
}

/// What is asked of a set, and of its parts.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub goal: Goal<'a>,
    /// How many more forks may follow each other,
    pub forks: usize,
    /// and how many of them after a step.
    pub late_forks: usize,
    /// Set once some part has failed, so that the others can stop.
    pub has_failed: &'a AtomicBool,
}

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    End,
    /// To enter the cell of that number, or to be left open at that step.
    Return(usize, &'a Cell, usize),
    /// To be left open at that step, with a case for each switch on the way.
    Reach(usize),
}

impl<'a> Tree<'a> {
    pub fn new(carrier: &'a Carrier<'a>) -> Self {
        Self { carrier, cells: RwLock::default(), mark: u64::MAX, cell_forks: 0 }
    }

    pub fn cells(&self) -> Cells {
        let cells = self.cells.read().expect("no search panics");
        cells.iter().map(|(number, cell, route)| (*number, (cell.clone(), route.clone()))).collect()
    }

    pub fn route(&self, set: Option<Set>, task: Task) -> Option<Route> {
        let route = set.map_or(Some(vec![Word::Done]), |set| self.follow(set, task));
        task.has_failed.fetch_or(route.is_none(), Relaxed);
        route
    }

    fn follow(&self, set: Set, task: Task) -> Option<Route> {
        let (mut history, mut first_open) = (vec![set], None);
        let moved = loop {
            let (set, taken) = (history.last()?, history.len() - 1);
            if self.carrier.is_past(self.mark)
                || task.has_failed.load(Relaxed)
                || taken > MOST_STEPS
            {
                return None;
            } else if let Some(word) = self.ending(&history, task.goal) {
                return Some(vec![Word::Steps(taken), word]);
            }
            let mut moved = self.carrier.advance(set);
            first_open = first_open.or(moved.open_switches.first().map(|switch| (taken, *switch)));
            if let (Goal::Reach(_), Some((at, switch))) = (task.goal, first_open) {
                return self.fork(&history, (at, super::route::Fork::Case(switch)), task);
            } else if moved.is_lost || !moved.unmet.is_empty() {
                break moved;
            }
            match moved.next.take() {
                Some(next) => history.push(next),
                None => return Some(vec![Word::Steps(taken + 1), Word::Done]),
            }
        };
        let most_moves = match task.goal {
            Goal::Reach(last) => last + 1 - history[0].step().map_or(0, |step| step + 1),
            _ => usize::MAX,
        };
        let task = Task { forks: task.forks.checked_sub(1)?, ..task };
        let failure = Failure { history, first_open, moved };
        let fork = self.carrier.best_fork(&failure, most_moves, task.late_forks > 0)?;
        if super::knob("TRACE", 0.0) > 1.0 {
            eprintln!(
                "forks {} step {:?} unmet {:?} lost {} fork {} {:?}",
                task.forks,
                failure.history.last()?.step(),
                failure
                    .moved
                    .unmet
                    .iter()
                    .map(|it| (it.index, it.sum.map(super::numbers::ends)))
                    .collect::<Vec<_>>(),
                failure.moved.is_lost,
                fork.0,
                match fork.1 {
                    super::route::Fork::Cut(v, at) => (v, super::numbers::ends(at).0),
                    super::route::Fork::Case(k) => (k, f64::NAN),
                }
            );
        }
        let is_late = |at: usize| failure.history[at].step().is_some();
        if !is_late(fork.0) || is_late(0) {
            let late_forks = task
                .late_forks
                .checked_sub(usize::from(is_late(fork.0) && matches!(task.goal, Goal::End)))?;
            return self.fork(&failure.history, fork, Task { late_forks, ..task });
        }
        // If forks on the way do not suffice, the start is split after all.
        let late = Task { has_failed: &AtomicBool::new(false), ..task };
        self.fork(&failure.history, fork, late).or_else(|| {
            let fork =
                self.carrier.best_fork(&failure, most_moves, false).filter(|it| it.0 == 0)?;
            self.fork(&failure.history, fork, task)
        })
    }

    fn fork(
        &self,
        history: &[Set],
        (at, fork): (usize, super::route::Fork),
        task: Task,
    ) -> Option<Route> {
        let [first, second] = fork.of(&history[at]);
        let (first, second) =
            rayon_core::join(|| self.route(first, task), || self.route(second, task));
        Some([vec![Word::Steps(at), Word::Fork(fork)], first?, second?].concat())
    }

    fn ending(&self, history: &[Set], goal: Goal) -> Option<Word> {
        let (set, stepper) = (history.last()?, &self.carrier.stepper);
        let step = set.step()?;
        if self.carrier.flow.tail.is_some() && stepper.is_in_tail(set) {
            return Some(Word::Tail);
        }
        let enters = |cell: &Cell| {
            self.carrier.spend(set, 4);
            stepper.enters(set, cell)
        };
        let known = || {
            let cells = self.cells.read().expect("no search panics");
            cells.iter().rev().find(|(_, cell, _)| enters(cell)).map(|it| Word::Enter(it.0))
        };
        match goal {
            Goal::Return(number, cell, _) if enters(cell) => Some(Word::Enter(number)),
            Goal::Return(.., last) | Goal::Reach(last) if step >= last => {
                Some(Word::Open(set.clone().into()))
            }
            Goal::Reach(_) => None,
            _ if !step.is_multiple_of(LOOK_EVERY) => None,
            Goal::Return(..) => known(),
            Goal::End => known().or_else(|| self.cell_around(history).map(Word::Enter)),
        }
    }

    /// A cell around the latest sets that leads back into itself, if it is time to look for one.
    fn cell_around(&self, history: &[Set]) -> Option<usize> {
        let (carrier, set) = (self.carrier, history.last()?);
        let step = set.step().filter(|step| *step >= FIRST_CELL && step.is_power_of_two())?;
        let is_worth_it = carrier.flow.last.is_none_or(|last| last > 16 * step);
        (is_worth_it && !carrier.stepper.is_timed()).then_some(())?;
        let latest = history.iter().rev().take(step / 4 + 1).step_by(step / 16);
        let mut sets: Vec<Set> = latest.filter(|set| set.step().is_some()).cloned().collect();
        let (number, mut cell) = (carrier.new_cell(), Cell::default());
        for growing in 0..GROWINGS {
            let all: Vec<&Set> = sets.iter().collect();
            if growing < 2 {
                cell = Cell { step: 0, ..carrier.enclose(&all, ROOM)? };
            } else {
                carrier.grow(&mut cell, &all, ROOM);
            }
            let cell = Arc::new(cell.clone());
            let (goal, forks) = (Goal::Return(number, &cell, step), self.cell_forks);
            let task = Task { goal, forks, late_forks: 0, has_failed: &AtomicBool::new(false) };
            let route = self.route(Some(carrier.stepper.open(&cell)?), task);
            if super::knob("TRACE", 0.0) > 1.0 {
                eprintln!(
                    "cell at {step} growing {growing}: {:?}",
                    route.as_ref().map(|it| (
                        it.len(),
                        it.iter().filter(|it| matches!(it, Word::Open(_))).count()
                    ))
                );
            }
            let route = route?;
            let before = sets.len();
            sets.extend(
                route.iter().filter_map(|it| {
                    if let Word::Open(set) = it { Some(*set.clone()) } else { None }
                }),
            );
            if sets.len() == before {
                let is_entered = carrier.stepper.enters(set, &cell);
                self.cells.write().expect("no search panics").push((number, cell, route));
                return is_entered.then_some(number);
            }
        }
        None
    }
}
