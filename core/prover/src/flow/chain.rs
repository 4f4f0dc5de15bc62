//! Cells that follow each other, until one leads back into itself or goes on to the horizon.
//!
//! A cell is around some sets whose pipes have gone further, and so answer for the moves in between.
//! That is the cell's grace, in which its excess fades before anything is required of it. The next
//! cell is around where this one has got to, and so is closer to what lasts.

use opacert_kernel::flow::Set;

use super::carrier::{Carrier, MOST_STEPS};
use super::home::{Home, Room};
use super::pipe::{Goal, earlier_sample};
use super::route::{Cells, Route, continue_with, open_sets, opened_earlier};
use super::stem::Shortfall;
use super::tree::Tree;

/// The room of a cell that is to lead back, as a share of each width.
const ROOM: f64 = 0.04;
/// A gap has this share of its size as room, so that no set need wait for it to vanish.
const GAP_ROOM: f64 = 0.03;
/// A chain may be as long as so many pipes, or the second many for each that it ends.
const LENGTH: (usize, usize) = (7, 3);
/// A cell may take the work of so many pipes from it.
const PIPES: u64 = 4;
const HALVINGS: usize = 10;

#[derive(Clone, Copy)]
pub struct Terms {
    /// The work that a cell may take, if that is more than some pipes'.
    pub allowed: u64,
    /// Whether the horizon is too far to get to.
    pub returns: bool,
}

pub struct Chain {
    terms: Terms,
    /// Those that it is to end.
    routes: Vec<Route>,
    /// The moves of the last cell's pipes, and the most that any may make. They double from cell to cell.
    length: usize,
    longest: usize,
    last: Option<Link>,
    /// Those before the last.
    cells: Cells,
}

struct Link {
    home: Home,
    tree: Tree,
    /// The work that it may still take.
    left: u64,
}

/// The last moves of a pipe of that length, which are the grace of the cell that it ends in.
pub fn grace(length: usize) -> usize {
    length - earlier_sample(length)
}

impl Chain {
    /// For routes of that length, which are left open before their grace.
    pub fn new<'a>(routes: impl Iterator<Item = &'a Route>, length: usize, terms: Terms) -> Self {
        let routes: Vec<Route> = routes.cloned().collect();
        let pipes = LENGTH.0.max(LENGTH.1 * open_sets(&routes).len());
        let longest = (length * (pipes + 1) / 2).min(MOST_STEPS);
        Self { terms, routes, length, longest, last: None, cells: Cells::default() }
    }

    /// The routes with nothing left open, and the cells that they lead to.
    pub fn go_on(
        &mut self,
        carrier: &Carrier,
        mark: u64,
    ) -> Result<(Vec<Route>, Cells), Shortfall> {
        let (stuck, terms) = (Shortfall::Stuck(self.length), self.terms);
        let mut last = match self.last.take() {
            Some(last) => last,
            None => {
                Link::after(carrier, &mut self.routes, &[], [self.length; 2], terms).ok_or(stuck)?
            }
        };
        loop {
            let until = last.home.cell.step + self.length;
            if let Err(why) = last.extend(carrier, terms.returns.then_some(until), mark) {
                self.last = Some(last);
                return Err(why);
            }
            let route = last.tree.route();
            let latest = open_sets([&route]);
            if latest.is_empty() {
                self.cells.insert(last.home.number, (last.home.cell, route));
                return Ok((std::mem::take(&mut self.routes), std::mem::take(&mut self.cells)));
            }
            let lengths = [self.length, 2 * self.length];
            let mut earlier = [opened_earlier(route.clone(), until, grace(self.length))];
            (lengths[1] <= self.longest).then_some(()).ok_or(stuck)?;
            let next = Link::after(carrier, &mut earlier, &latest, lengths, terms).ok_or(stuck)?;
            let [earlier] = earlier;
            self.cells.insert(last.home.number, (last.home.cell, earlier));
            (last, self.length) = (next, lengths[1]);
        }
    }
}

impl Link {
    /// A cell that the open sets of the routes now enter, and that holds the later sets too. The lengths
    /// are those of their pipes, and of its own.
    fn after(
        carrier: &Carrier,
        routes: &mut [Route],
        later: &[&Set],
        lengths: [usize; 2],
        terms: Terms,
    ) -> Option<Self> {
        let sets = open_sets(&*routes);
        let centres: Vec<_> = sets.iter().map(|set| carrier.centre(set)).collect();
        let least = |state: usize| match terms.returns && state >= carrier.flow.drawn {
            true => GAP_ROOM * centres.iter().map(|it| it[state].abs()).fold(0.0, f64::max),
            false => 0.0,
        };
        let least: Vec<f64> = (0..carrier.flow.states).map(least).collect();
        let room = Room { share: if terms.returns { ROOM } else { 0.0 }, least: &least };
        let (home, entries) =
            Home::around(carrier, &[&sets, later].concat(), &room, grace(lengths[0]))?;

        let finest = sets.iter().max_by_key(|it| (it.trail(), it.keeps, it.is_quadratic))?;
        let mut root = carrier.stepper.open(&home.cell)?.with_trail(finest.trail());
        root.is_quadratic = finest.is_quadratic;
        let moves = match terms.returns {
            true => lengths[1],
            false => carrier.flow.last?.saturating_sub(home.cell.step),
        };
        let left = terms.allowed.max(PIPES * moves as u64 * carrier.work_of_a_move(finest));
        // The work of the chains beside it is counted too.
        let left = left * rayon_core::current_num_threads() as u64;
        let tree = Tree::new(root, finest.keeps, HALVINGS);
        continue_with(routes, entries.into_iter().map(|entry| vec![entry]));
        Some(Self { home, tree, left })
    }

    /// Goes on to that step unless it leads back before, or with none to the horizon.
    fn extend(
        &mut self,
        carrier: &Carrier,
        until: Option<usize>,
        mark: u64,
    ) -> Result<(), Shortfall> {
        let goal =
            Goal { home: until.map(|_| &self.home), ..Goal::until(until.unwrap_or(usize::MAX)) };
        let before = carrier.work();
        let found = self.tree.extend(carrier, goal, mark.min(before + self.left));
        self.left = self.left.saturating_sub(carrier.work() - before);
        found
            .map_err(|why| if self.left == 0 { Shortfall::Stuck(self.home.cell.step) } else { why })
    }
}
