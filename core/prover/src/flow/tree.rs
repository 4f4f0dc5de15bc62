//! Carries a set forward, and splits it wherever its enclosure fails. A part ends at the horizon, in
//! the certificate's tail, or in a cell that is shown to lead back into itself.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opacert_kernel::flow::{Cell, Set};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::asides::Asides;
use super::carrier::{Carrier, MOST_STEPS};
use super::forks::Failure;
use super::route::{Fork, Route, Word};
use super::tails::Tails;

/// The forks of so many sets of one shape are all tried, before the others follow their example.
const EXAMPLES: usize = 2;

/// So many moves.
const AT_ONCE: usize = 2;

pub struct Tree<'a> {
    pub carrier: &'a Carrier<'a>,
    pub tails: Tails,
    /// The routes that were found for parts of the start, by their paths, so that a later round goes on from there.
    found: Mutex<FxHashMap<u64, Route>>,
    /// The same for the forks that were chosen.
    chosen: Mutex<FxHashMap<u64, (usize, Fork)>>,
    /// The variables that were best cut in parts of the start, by their shapes.
    examples: Mutex<FxHashMap<u64, Vec<Option<Example>>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Example {
    Halve(usize),
    Keep(usize),
}

/// What is asked of a set, and of its parts.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub goal: Goal<'a>,
    /// How many more forks may follow each other,
    pub forks: usize,
    /// and how many of them may come after some steps.
    pub late_forks: usize,
    /// The work at which it is given up.
    pub mark: u64,
    /// Set once some part has failed, so that the others can stop.
    pub has_failed: &'a AtomicBool,
    /// Fingerprints of the forks that led to the set: in their order and with their sides, and without either.
    path: u64,
    shape: u64,
}

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    End,
    /// To enter the cell of that number, or to be left open at that step.
    Return(usize, &'a Cell, usize),
    /// To be left open at that step, with a case for each switch on the way.
    Reach(usize),
}

impl<'a> Task<'a> {
    pub fn new(goal: Goal<'a>, forks: usize, mark: u64, has_failed: &'a AtomicBool) -> Self {
        Self { goal, forks, late_forks: 0, mark, has_failed, path: 0, shape: 0 }
    }

    pub fn with_late_forks(self, late_forks: usize) -> Self {
        Self { late_forks, ..self }
    }
}

impl<'a> Tree<'a> {
    pub fn new(carrier: &'a Carrier<'a>) -> Self {
        let (tails, found, chosen, examples) = Default::default();
        Self { carrier, tails, found, chosen, examples }
    }

    /// The route of the start or of a cell, which keeps so many symbols at first.
    pub fn begin(&self, set: Set, symbols: usize, task: Task) -> Option<Route> {
        self.fork(&[set], &Asides::default(), (0, Fork::Keep(symbols)), task)
    }

    fn route(&self, set: Option<Set>, task: Task) -> Option<Route> {
        let Some(set) = set else { return Some(vec![Word::Done]) };
        let is_kept = matches!(task.goal, Goal::End) && set.step().is_none();
        let found = || self.found.lock().expect("no search panics");
        if let Some(route) = found().get(&task.path).filter(|_| is_kept) {
            return Some(route.clone());
        }
        let route = self.follow(set, task);
        task.has_failed.fetch_or(route.is_none(), Relaxed);
        found().extend(route.iter().filter(|_| is_kept).map(|route| (task.path, route.clone())));
        route
    }

    fn follow(&self, set: Set, task: Task) -> Option<Route> {
        let (mut history, mut first_open, mut asides) = (vec![set], None, Asides::default());
        let moved = loop {
            let (set, taken) = (history.last()?, history.len() - 1);
            let is_over = self.carrier.is_past(task.mark) || task.has_failed.load(Relaxed);
            if is_over || taken > MOST_STEPS {
                return None;
            } else if let Some(word) = self.ending(&history, task) {
                return Some([asides.steps(taken), vec![word]].concat());
            }
            let mut moved = self.carrier.advance(set);
            first_open = first_open.or(moved.open_switches.first().map(|switch| (taken, *switch)));
            if let (Goal::Reach(_), Some((at, switch))) = (task.goal, first_open) {
                return self.fork(&history, &asides, (at, Fork::Case(switch)), task);
            } else if moved.is_lost || !asides.meet(self.carrier, set, taken, &moved.unmet) {
                break moved;
            }
            match moved.next.take() {
                Some(next) => history.push(next),
                None => return Some([asides.steps(taken + 1), vec![Word::Done]].concat()),
            }
        };
        // A whole cell that fails at once is too wide, and its parts would be too.
        let is_whole_cell = matches!(task.goal, Goal::Return(..)) && task.forks == self.tails.forks;
        (!is_whole_cell || history.len() > AT_ONCE).then_some(())?;
        let task = Task { forks: task.forks.checked_sub(1)?, ..task };
        self.mend(&Failure { history, first_open, moved }, &asides, task)
    }

    fn mend(&self, failure: &Failure, asides: &Asides, task: Task) -> Option<Route> {
        let history = &failure.history;
        let most_moves = match task.goal {
            Goal::Reach(last) => last + 1 - history[0].step().map_or(0, |step| step + 1),
            _ => usize::MAX,
        };
        let best = |may_wait| self.carrier.best_fork(failure, most_moves, may_wait, task.mark);
        let is_start = matches!(task.goal, Goal::End) && history[0].step().is_none();
        let chosen = || self.chosen.lock().expect("no search panics");
        let known = chosen().get(&task.path).copied().filter(|it| is_start && it.0 < history.len());
        let example = is_start.then(|| self.example(&history[0], task.shape)).flatten();
        let example = known.or(example.map(|fork| (0, fork)));
        let (at, fork) = example.or_else(|| best(task.late_forks > 0))?;
        (!self.carrier.is_past(task.mark)).then_some(())?;
        if is_start && example.is_none() {
            chosen().insert(task.path, (at, fork));
            let variable = match (at, fork) {
                (0, Fork::Cut(variable, _)) => Some(Example::Halve(variable)),
                (0, Fork::Keep(symbols)) => Some(Example::Keep(symbols)),
                _ => None,
            };
            self.examples
                .lock()
                .expect("no search panics")
                .entry(task.shape)
                .or_default()
                .push(variable);
        }
        let is_late = matches!(task.goal, Goal::End)
            && history[at].step().is_some()
            && !matches!(fork, Fork::Keep(_));
        let late =
            Task { late_forks: task.late_forks.saturating_sub(usize::from(is_late)), ..task };
        if !is_late {
            return self.fork(history, asides, (at, fork), task);
        } else if !is_start {
            return (task.late_forks > 0).then(|| self.fork(history, asides, (at, fork), late))?;
        }
        // If forks on the way do not suffice, the start is split after all.
        let late = Task { has_failed: &AtomicBool::new(false), ..late };
        let tried =
            (task.late_forks > 0).then(|| self.fork(history, asides, (at, fork), late)).flatten();
        tried.or_else(|| self.fork(history, asides, best(false).filter(|it| it.0 == 0)?, task))
    }

    /// The cut that the earlier sets of this shape agreed on.
    fn example(&self, set: &Set, shape: u64) -> Option<Fork> {
        let examples = self.examples.lock().expect("no search panics");
        let latest = examples.get(&shape)?.last_chunk::<EXAMPLES>()?;
        match latest[0].filter(|_| latest.iter().all(|it| *it == latest[0]))? {
            Example::Halve(variable) => self.carrier.halving(set, variable),
            Example::Keep(symbols) => Some(Fork::Keep(symbols)),
        }
    }

    fn fork(
        &self,
        history: &[Set],
        asides: &Asides,
        (at, fork): (usize, Fork),
        task: Task,
    ) -> Option<Route> {
        let (kind, variable, place) = match fork {
            Fork::Cut(variable, place) => (0, variable, Some(place.parts())),
            Fork::Case(switch) => (1, switch, None),
            Fork::Aside => (2, 0, None),
            Fork::Keep(symbols) => (3, symbols, None),
        };
        let shape = task.shape.wrapping_add(FxBuildHasher.hash_one((at, kind, variable, 1)));
        let part = |side: usize, set| {
            let path = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default()
                .hash_one((task.path, at, kind, variable, place, side));
            self.route(set, Task { path, shape, ..task })
        };
        let [first, second] = fork.of(&history[at]);
        if let Fork::Keep(_) = fork {
            return Some([asides.steps(at), vec![Word::Fork(fork)], part(0, first)?].concat());
        }
        let (first, second) = rayon_core::join(|| part(0, first), || part(1, second));
        Some([asides.steps(at), vec![Word::Fork(fork)], first?, second?].concat())
    }

    fn ending(&self, history: &[Set], Task { goal, mark, .. }: Task) -> Option<Word> {
        let (set, stepper) = (history.last()?, &self.carrier.stepper);
        let step = set.step()?;
        if self.carrier.flow.tail.is_some() && stepper.is_in_tail(set) {
            return Some(Word::Tail);
        }
        let known = || self.tails.entered_by(self.carrier, set);
        let cell = match goal {
            Goal::Return(number, cell, _) if self.carrier.enters(set, cell) => Some(number),
            Goal::Return(.., last) | Goal::Reach(last) if step >= last => {
                return Some(Word::Open(set.clone().into()));
            }
            Goal::Reach(_) => None,
            Goal::Return(..) => known(),
            Goal::End => known().or_else(|| self.tail_around(history, mark)),
        };
        cell.map(Word::Enter)
    }
}
