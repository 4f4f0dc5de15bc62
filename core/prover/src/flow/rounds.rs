//! Takes turns at splitting and at gathering, with ever more work.

use opacert_kernel::flow::Set;

use super::atlases::Atlases;
use super::carrier::{Carrier, MOST_STEPS, WORK_PER_NODE};
use super::closing::Closing;
use super::pipe::Goal;
use super::route::{Cells, Route, open_sets};
use super::stem::Shortfall;
use super::tree::Tree;

/// The work of a turn, in nodes; or that share of the method's work so far, if that is more.
const TURN: (u64, f64) = (100, 0.2);
/// Where switches multiply the sets, gathering gets as much work as splitting, and this many times as much while it is further on.
const LEAD: f64 = 4.0;
/// A layer cannot be put aside half done, so gathering is charged so many moves in advance.
const FIRST_LAYER: u64 = 256;
/// How many halvings may follow each other.
const HALVINGS: usize = 40;
/// The pipes first stop to be closed at this step. The second is for a certificate with a tail of its own.
const FIRST_STOP: (usize, usize) = (16, 256);
/// A closing may take this share of the work so far.
const CLOSING: f64 = 0.5;

pub struct Rounds {
    /// The start, split as far as is needed to get to the step `until`.
    tree: Tree,
    until: usize,
    /// Under way once it has got there.
    closing: Option<Closing>,
    /// Those that some of its stems end in.
    cells: Cells,
    /// The work on the tree itself.
    splitting: u64,
    /// The step that splitting cannot get past.
    stuck_at: Option<usize>,
    atlases: Atlases,
    /// The work on splitting and closing, and that on gathering.
    spent: [u64; 2],
}

impl Rounds {
    pub fn new(carrier: &Carrier, start: Set) -> Self {
        Self {
            tree: Tree::new(start.clone(), carrier.symbols, HALVINGS),
            until: if carrier.flow.tail.is_some() { FIRST_STOP.1 } else { FIRST_STOP.0 },
            closing: None,
            cells: Cells::default(),
            splitting: 0,
            stuck_at: None,
            spent: [0, FIRST_LAYER * carrier.work_of_a_move(&start)],
            atlases: Atlases::new(start),
        }
    }

    /// The start's route, and the cells that it leads to.
    pub fn go_on(&mut self, carrier: &Carrier) -> Option<(Route, Cells)> {
        while !carrier.is_past(u64::MAX) && self.dead_end().is_none() {
            let [splitting, gathering] = self.spent.map(|it| it as f64);
            let lead = if self.atlases.reached() > self.until { LEAD } else { 1.0 };
            let is_behind = carrier.has_switched()
                && gathering < lead * splitting
                && !self.atlases.are_used_up();
            let gathers = is_behind || self.stuck_at.is_some();
            let turn = (TURN.1 * if gathers { gathering } else { splitting }) as u64;
            let before = carrier.work();
            let mark = before + turn.max(TURN.0 * WORK_PER_NODE);
            let found = match gathers {
                true => self.atlases.go_on(carrier, mark).ok_or(Shortfall::Work),
                false => self.split(carrier, mark),
            };
            self.spent[usize::from(gathers)] += carrier.work() - before;
            match found {
                Ok(found) => return Some(found),
                Err(Shortfall::Stuck(step)) if !carrier.is_past(u64::MAX) => {
                    self.stuck_at = Some(step)
                }
                Err(_) => {}
            }
        }
        None
    }

    /// The step that neither method gets past, with any amount of work.
    pub fn dead_end(&self) -> Option<usize> {
        self.stuck_at
            .filter(|_| self.atlases.are_used_up())
            .map(|it| it.max(self.atlases.reached()))
    }

    fn split(&mut self, carrier: &Carrier, mark: u64) -> Result<(Route, Cells), Shortfall> {
        while self.until <= MOST_STEPS {
            let closing = match &mut self.closing {
                Some(closing) => closing,
                None => {
                    let before = carrier.work();
                    let extended = self.tree.extend(carrier, Goal::until(self.until), mark);
                    self.splitting += carrier.work() - before;
                    extended?;
                    let allowed = (CLOSING * self.splitting as f64) as u64;
                    self.closing.insert(Closing::new(carrier, &mut self.tree, self.until, allowed))
                }
            };
            self.cells.extend(closing.go_on(carrier, &mut self.tree, mark));
            let route = self.tree.route();
            if open_sets([&route]).is_empty() {
                return Ok((route, std::mem::take(&mut self.cells)));
            } else if !closing.is_over() {
                return Err(Shortfall::Work);
            }
            (self.closing, self.until) = (None, 2 * self.until);
        }
        Err(Shortfall::Stuck(MOST_STEPS))
    }
}
