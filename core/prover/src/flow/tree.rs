//! Carries a start or a cell forward, and halves it wherever its enclosure fails.
//!
//! Each part is a stem. A stem has one pipe, or one for each case of its switches.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use opacert_kernel::flow::{Set, Unmet};

use super::blame::best_fork;
use super::carrier::Carrier;
use super::numbers::slopes;
use super::pipe::{Goal, Halt, Pipe};
use super::route::{Fork, Route, Word, keeping};

/// How many cuts may serve one move: at first, and at most. One more comes with every two halvings.
const ASIDES: (usize, usize) = (2, 8);
/// A stem has no more pipes than this, unless it decides all switches.
const MOST_PIPES: usize = 48;
/// After every so many halvings a corner of the stem is tried. If even that fails, no more will help.
const CORNER_EVERY: usize = 3;
/// A corner is the last of so many halvings of each symbol.
const CORNER_HALVINGS: usize = 7;
/// A corner that fails tries twice the symbols, up to so many.
const MOST_KEPT: usize = 320;

/// Why a tree has not got to its goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortfall {
    /// It may go on with more work.
    Work,
    /// Halving is no help at that step.
    Stuck(usize),
}

pub struct Tree {
    stems: Node<Stem>,
    /// How many halvings may follow each other.
    depth: usize,
}

enum Node<T> {
    Leaf(T),
    /// The words end with the fork.
    Forked(Route, Box<[Node<T>; 2]>),
}

type Split<T> = Option<(Route, [T; 2])>;

pub struct Stem {
    root: Set,
    halvings: usize,
    pipes: Node<Pipe>,
    /// A route that leaves nothing open, which has taken the place of its pipes.
    closed: Option<Route>,
}

/// Why a stem's pipes have stopped short.
enum Trouble {
    Interrupted,
    /// At that step, with the symbol that is best halved.
    Failed(usize, Option<usize>, Vec<Unmet>),
}

#[derive(Clone, Copy)]
struct Task<'a> {
    carrier: &'a Carrier<'a>,
    goal: Goal<'a>,
    depth: usize,
    /// The work at which it is put aside.
    mark: u64,
    is_stuck: &'a AtomicBool,
}

impl<T: Send> Node<T> {
    /// Does the work on each leaf, and on the parts that it splits a leaf into. Of two errors, the
    /// one that `matters` is returned.
    fn grow<E: Send>(
        &mut self,
        work: &(impl Fn(&mut T) -> Result<Split<T>, E> + Sync),
        matters: fn(&E) -> bool,
    ) -> Result<(), E> {
        if let Self::Leaf(leaf) = self {
            let Some((words, parts)) = work(leaf)? else { return Ok(()) };
            *self = Self::Forked(words, parts.map(Self::Leaf).into());
        }
        let Self::Forked(_, parts) = self else { unreachable!("a leaf has just been split") };
        let [first, second] = &mut **parts;
        match rayon_core::join(|| first.grow(work, matters), || second.grow(work, matters)) {
            (Err(why), _) | (_, Err(why)) if matters(&why) => Err(why),
            (first, second) => first.and(second),
        }
    }

    fn route(&self, of_leaf: &impl Fn(&T) -> Route) -> Route {
        match self {
            Self::Leaf(leaf) => of_leaf(leaf),
            Self::Forked(words, parts) => {
                [words.clone(), parts[0].route(of_leaf), parts[1].route(of_leaf)].concat()
            }
        }
    }

    fn leaves(&mut self) -> Vec<&mut T> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Forked(_, parts) => parts.iter_mut().flat_map(Self::leaves).collect(),
        }
    }
}

impl Tree {
    pub fn new(root: Set, symbols: usize, depth: usize) -> Self {
        Self { stems: Node::Leaf(Stem::new(keeping(root, symbols), 0)), depth }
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

impl Stem {
    fn new(root: Set, halvings: usize) -> Self {
        Self { pipes: Node::Leaf(Pipe::new(root.clone())), root, halvings, closed: None }
    }

    pub fn route(&self) -> Route {
        self.closed.clone().unwrap_or_else(|| self.pipes.route(&Pipe::route))
    }

    pub fn close(&mut self, route: Route) {
        *self = Self { closed: Some(route), ..Self::new(self.root.clone(), self.halvings) };
    }

    fn extend(&mut self, task: Task) -> Result<Split<Self>, Shortfall> {
        if self.closed.is_some() {
            return Ok(None);
        }
        let asides = (ASIDES.0 + self.halvings / 2).min(ASIDES.1);
        let (step, symbol, unmet) = match self.carry(task, asides, true) {
            Ok(()) => return Ok(None),
            Err(Trouble::Interrupted) => return Err(Shortfall::Work),
            Err(Trouble::Failed(step, symbol, unmet)) => (step, symbol, unmet),
        };
        let is_due = self.halvings.is_multiple_of(CORNER_EVERY) && !task.goal.is_gathered;
        let keeps = match is_due || symbol.is_none() {
            true => self.symbols_for_a_corner(task, step, &unmet)?,
            false => self.root.keeps,
        };
        let root = keeping(self.root.clone(), keeps);
        match symbol.filter(|_| self.halvings < task.depth) {
            Some(symbol) => {
                let parts = root.halves(symbol).map(|part| Self::new(part, self.halvings + 1));
                Ok(Some((vec![Word::Fork(Fork::Halve(symbol))], parts)))
            }
            None if self.halvings < task.depth => {
                // It is a point, and has just got further with more symbols or asides.
                *self = Self::new(root, (self.halvings + 2 * ASIDES.1).min(task.depth));
                self.extend(task)
            }
            None => Err(Shortfall::Stuck(step)),
        }
    }

    fn carry(&mut self, task: Task, asides: usize, may_halve: bool) -> Result<(), Trouble> {
        let Task { carrier, goal, mark, is_stuck, .. } = task;
        let (has_failed, pipes) =
            (AtomicBool::new(false), AtomicUsize::new(self.pipes.leaves().len()));
        let is_over =
            || has_failed.load(Relaxed) || is_stuck.load(Relaxed) || carrier.is_past(mark);
        let work = |pipe: &mut Pipe| {
            let unmet = match pipe.extend(carrier, goal, asides, &is_over) {
                Ok(()) => return Ok(None),
                Err(Halt::AtSwitch) => return Ok(pipe.by_cases()),
                Err(Halt::Failed(unmet)) if !is_over() => unmet,
                Err(_) => return Err(Trouble::Interrupted),
            };
            let may_case = pipe.first_open.is_some() && pipes.load(Relaxed) < MOST_PIPES;
            let symbol =
                match may_halve.then(|| best_fork(carrier, pipe, &unmet, may_case)).flatten() {
                    Some(Fork::Halve(symbol)) => Some(symbol),
                    _ if may_case => {
                        pipes.fetch_add(1, Relaxed);
                        return Ok(pipe.by_cases());
                    }
                    _ => None,
                };
            has_failed.store(true, Relaxed);
            let step = pipe.latest().and_then(|(_, set)| set.step()).unwrap_or(0);
            Err(Trouble::Failed(step, symbol, unmet))
        };
        self.pipes.grow(&work, |why| matches!(why, Trouble::Failed(..)))
    }

    /// How many symbols the corner at which a requirement fails most needs, to get past that step.
    fn symbols_for_a_corner(
        &self,
        task: Task,
        step: usize,
        unmet: &[Unmet],
    ) -> Result<usize, Shortfall> {
        let mut corner = self.root.clone();
        let sum = unmet.iter().find_map(|it| it.sum.as_ref());
        let slopes: Vec<f64> = sum.map_or(Vec::new(), |it| slopes(&it.form).collect());
        for symbol in 0..corner.pinned() {
            let side = usize::from(slopes.get(symbol).is_some_and(|it| *it < 0.0));
            // The last halving turns back, since a wall at the very edge would slow every move.
            for side in std::iter::repeat_n(side, CORNER_HALVINGS - 1).chain([1 - side]) {
                corner = corner.halves(symbol).into_iter().nth(side).expect("there are two");
            }
        }
        let mut reached = 0;
        loop {
            let (until, keeps) = (task.goal.until, corner.keeps);
            let goal = Goal { until: until.min(step + step / 2 + 2), ..task.goal };
            let failed = match Self::new(corner.clone(), 0).carry(
                Task { goal, mark: u64::MAX, ..task },
                ASIDES.1,
                false,
            ) {
                Ok(()) => return Ok(keeps),
                Err(Trouble::Interrupted) => return Err(Shortfall::Work),
                Err(Trouble::Failed(failed, ..)) => failed,
            };
            if failed <= reached || self.root.step().is_some() || 2 * keeps > MOST_KEPT {
                return Err(Shortfall::Stuck(failed));
            }
            (reached, corner.keeps) = (failed, 2 * keeps);
        }
    }
}
