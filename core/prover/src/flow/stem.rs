//! A part of a start or a cell, which is followed more closely or halved where it fails. It has one
//! pipe, or one for each case of its switches.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use opacert_kernel::flow::{LONGEST_TRAIL, Set, Unmet};

use super::blame::best_fork;
use super::carrier::Carrier;
use super::forks::{Forks, Split};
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
/// A corner that fails tries twice the trail and the symbols, up to so many of those.
const MOST_KEPT: usize = 320;
/// The moves of a trail. A stem that fails tries again with one, once its halvings have multiplied
/// the work as much as that will.
const TRAIL: usize = 32;
/// The halves of a stem keep its trail if that took it further by one over this. Else they first try without.
const FURTHER: usize = 4;

/// Why a tree has not got to its goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortfall {
    /// It may go on with more work.
    Work,
    /// Halving is no help at that step.
    Stuck(usize),
}

pub struct Stem {
    root: Set,
    halvings: usize,
    pipes: Forks<Pipe>,
    /// The step at which it failed without a trail.
    failed_at: Option<usize>,
}

/// Why a stem's pipes have stopped short.
enum Trouble {
    Interrupted,
    /// At that step, with the symbol that is best halved.
    Failed(usize, Option<usize>, Vec<Unmet>),
}

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub carrier: &'a Carrier<'a>,
    pub goal: Goal<'a>,
    pub depth: usize,
    /// The work at which it is put aside.
    pub mark: u64,
    pub is_stuck: &'a AtomicBool,
}

impl Task<'_> {
    fn may_trail(&self) -> bool {
        self.carrier.curves > 0 && !self.goal.is_gathered
    }
}

impl Stem {
    pub fn new(root: Set, halvings: usize) -> Self {
        let pipes = Forks::Leaf(Pipe::new(root.clone()));
        Self { pipes, root, halvings, failed_at: None }
    }

    pub fn route(&self) -> Route {
        self.pipes.route(&Pipe::route)
    }

    /// A route that leaves nothing open takes the place of its pipes.
    pub fn close(&mut self, route: Route) {
        self.pipes = Forks::Leaf(Pipe::ended(self.root.clone(), route));
    }

    pub fn extend(&mut self, task: Task) -> Result<Split<Self>, Shortfall> {
        let asides = (ASIDES.0 + self.halvings / 2).min(ASIDES.1);
        let (step, symbol, unmet) = match self.carry(task, asides, true) {
            Ok(()) => return Ok(None),
            Err(Trouble::Interrupted) => return Err(Shortfall::Work),
            Err(Trouble::Failed(step, symbol, unmet)) => (step, symbol, unmet),
        };
        let is_due = self.halvings.is_multiple_of(CORNER_EVERY) && !task.goal.is_gathered;
        let is_dear = self.halvings as f64 >= task.carrier.cost_of_a_trail(TRAIL).log2();
        let mut root = match self.root.trail() {
            0 if is_dear && task.may_trail() => self.root.clone().with_trail(TRAIL),
            _ if is_due || symbol.is_none() => self.root_for_a_corner(task, step, &unmet)?,
            _ => self.root.clone(),
        };
        if self.root.trail() == 0 && root.trail() > 0 {
            *self = Self { failed_at: Some(step), ..Self::new(root, self.halvings) };
            return self.extend(task);
        }
        match symbol.filter(|_| self.halvings < task.depth) {
            Some(symbol) => {
                let first = root.step().unwrap_or(0);
                let is_idle = |plain: usize| step <= plain + plain.saturating_sub(first) / FURTHER;
                if root.trail() == TRAIL && self.failed_at.is_some_and(is_idle) {
                    root = root.with_trail(0);
                }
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

    /// The root, followed as closely as the corner at which a requirement fails most must be to get past that step.
    fn root_for_a_corner(
        &self,
        task: Task,
        step: usize,
        unmet: &[Unmet],
    ) -> Result<Set, Shortfall> {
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
            let (until, keeps, trail) = (task.goal.until, corner.keeps, corner.trail());
            let goal = Goal { until: until.min(step + step / 2 + 2), ..task.goal };
            let task = Task { goal, mark: u64::MAX, ..task };
            let failed = match Self::new(corner.clone(), 0).carry(task, ASIDES.1, false) {
                Ok(()) => return Ok(keeping(self.root.clone(), keeps).with_trail(trail)),
                Err(Trouble::Interrupted) => return Err(Shortfall::Work),
                Err(Trouble::Failed(failed, ..)) => failed,
            };
            if trail == 0 && task.may_trail() {
                corner = corner.with_trail(TRAIL);
                continue;
            } else if failed <= reached || self.root.step().is_some() || 2 * keeps > MOST_KEPT {
                return Err(Shortfall::Stuck(failed));
            }
            corner = keeping(corner, 2 * keeps).with_trail(LONGEST_TRAIL.min(2 * trail));
            reached = failed;
        }
    }
}
