//! Carries all sets forward together, and gathers them into new cells after every few steps.
//!
//! Splitting alone multiplies the sets for as long as inputs or relays spread them. Gathering keeps
//! their number fixed, at some loss. Without a horizon the last cells grow until they hold all
//! that comes out of them.

use std::sync::Arc;

use opacert_kernel::flow::{Cell, Set};
use rustc_hash::FxHashMap;

use super::carrier::{Carrier, MOST_STEPS, each};
use super::closing::FAR_HORIZON;
use super::layer::{self, Layer, START};
use super::partition::Partition;
use super::pipe::Goal;
use super::route::{Cells, Route};
use super::stem::Shortfall;
use super::tree::Tree;

/// How often in a row a cell may be split between two gatherings.
const FORKS: usize = 4;
/// And how often the start may be, before the first.
const START_FORKS: usize = 24;
/// The least and the most room for a face of a last cell, as shares of its width.
const ROOM: (f64, f64) = (0.002, 0.05);
/// A face that must move goes on by this much of that move for each round so far, to catch up with a
/// slow drift; but by no more than the second figure.
const LEAD: (f64, f64) = (0.25, 8.0);
/// The last cells are first sought at this step, and then whenever the gatherings have doubled.
const FIRST_CLOSING: usize = 32;
/// They get two rounds for each gathering so far, and so many more.
const SPARE_ROUNDS: usize = 8;

/// How finely, and how often, the sets are gathered.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub cells: usize,
    pub stride: usize,
    pub may_lean: bool,
}

pub struct Atlas {
    pub plan: Plan,
    /// Empty before the start has made its move.
    layer: Layer,
    /// Those of the earlier layers.
    cells: Cells,
    gatherings: usize,
}

struct Gatherer<'a> {
    carrier: &'a Carrier<'a>,
    plan: Plan,
}

impl Atlas {
    pub fn new(plan: Plan) -> Self {
        Self { plan, layer: Layer::new(), cells: Cells::default(), gatherings: 0 }
    }

    /// The start's route and all cells, unless the work passes the mark first.
    pub fn chart(
        &mut self,
        carrier: &Carrier,
        start: &Set,
        mark: u64,
    ) -> Result<(Route, Cells), Shortfall> {
        let gatherer = Gatherer { carrier, plan: self.plan };
        let halted =
            |step| if carrier.is_past(u64::MAX) { Shortfall::Work } else { Shortfall::Stuck(step) };
        if self.layer.is_empty() {
            let first = gatherer.reach(start.clone(), 0, START_FORKS).ok_or_else(|| halted(0))?;
            self.layer.insert(START, (Arc::default(), first));
        }
        while !carrier.is_past(mark) {
            let step = self.step();
            (step < MOST_STEPS).then_some(()).ok_or(Shortfall::Stuck(step))?;
            let mut layer = self.layer.clone();
            let sets = layer::sets_of(&layer);
            let partition = Partition::around(carrier, &sets, self.plan.cells);
            let is_due = step >= FIRST_CLOSING && self.gatherings.is_power_of_two();
            let is_endless = carrier.flow.last.is_none_or(|last| last > FAR_HORIZON * step);
            let closed = (is_due && is_endless && !carrier.stepper.is_timed())
                .then(|| gatherer.close(&layer, &partition, 2 * self.gatherings + SPARE_ROUNDS))
                .flatten();
            if let Some(last) = closed.or_else(|| sets.is_empty().then(|| layer.clone())) {
                return Ok(layer::finished(std::mem::take(&mut self.cells), last));
            }
            let landed = gatherer.land(&mut layer, &partition, &mut FxHashMap::default());
            let next = each(landed, &|(number, sets)| {
                (!carrier.is_past(u64::MAX)).then_some(())?;
                let cell = gatherer.around(&sets, step, 0.0)?;
                Some((number, (cell.clone(), gatherer.leave(&cell)?)))
            });
            self.layer = next.into_iter().collect::<Option<_>>().ok_or_else(|| halted(step))?;
            self.cells.extend(layer);
            self.gatherings += 1;
        }
        Err(Shortfall::Work)
    }

    pub fn step(&self) -> usize {
        self.gatherings * self.plan.stride
    }
}

impl Gatherer<'_> {
    fn reach(&self, set: Set, step: usize, forks: usize) -> Option<Route> {
        let mut tree = Tree::new(set, self.carrier.symbols, forks);
        let goal = Goal { is_gathered: true, ..Goal::until(step) };
        tree.extend(self.carrier, goal, u64::MAX).ok()?;
        Some(tree.route())
    }

    fn leave(&self, cell: &Arc<Cell>) -> Option<Route> {
        self.reach(self.carrier.stepper.open(cell)?, cell.step + self.plan.stride, FORKS)
    }

    fn around(&self, sets: &[Set], step: usize, room: f64) -> Option<Arc<Cell>> {
        let cell =
            self.carrier.enclose(&Vec::from_iter(sets), room, self.plan.may_lean, Vec::new())?;
        Some(Cell { step, ..cell }.into())
    }

    /// Cuts the open sets of the routes along the partition, and has each part enter the cell of its
    /// region. `numbers` has those cells by region. Returns the parts by cell.
    fn land(
        &self,
        layer: &mut Layer,
        partition: &Partition,
        numbers: &mut FxHashMap<usize, usize>,
    ) -> Vec<(usize, Vec<Set>)> {
        let regions = layer::cut(self.carrier, layer, partition).into_iter();
        let cell = |region| *numbers.entry(region).or_insert_with(|| self.carrier.new_cell());
        layer::land(layer, &Vec::from_iter(regions.map(cell)))
    }

    /// The layer, and cells that hold all that comes out of it and of themselves, if so many rounds find them.
    fn close(&self, layer: &Layer, partition: &Partition, rounds: usize) -> Option<Layer> {
        let (mut numbers, mut done, mut latest) =
            (FxHashMap::default(), Cells::default(), layer.clone());
        for round in 0..rounds {
            let landed = self.land(&mut latest, partition, &mut numbers);
            done.extend(latest);
            let grown = each(landed, &|(number, sets)| {
                let cell = match done.get(&number) {
                    None => match self.around(&sets, 0, ROOM.0) {
                        Some(cell) => cell,
                        None => return Some(None),
                    },
                    Some((cell, _)) => {
                        let (mut cell, sets) = (Cell::clone(cell), Vec::from_iter(&sets));
                        let lead = (LEAD.0 * round as f64).min(LEAD.1);
                        self.carrier.grow(&mut cell, &sets, lead, ROOM).then_some(())?;
                        cell.into()
                    }
                };
                Some(self.leave(&cell).map(|route| (number, (cell, route))))
            });
            latest = grown.into_iter().flatten().collect::<Option<_>>()?;
            if latest.is_empty() {
                return Some(done);
            }
        }
        None
    }
}
