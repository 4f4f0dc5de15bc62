//! Carries all sets forward together, and gathers them into new cells after every few steps.
//!
//! Splitting alone multiplies the sets for as long as inputs or relays spread them. Gathering keeps
//! their number fixed, at some loss. Without a horizon the last cells grow until they hold all
//! that comes out of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use opacert_kernel::flow::{Cell, Set};
use rustc_hash::FxHashMap;

use super::carrier::{Carrier, MOST_STEPS, each};
use super::partition::Partition;
use super::route::{Cells, Route, Word, open_sets};
use super::settle::FAR_HORIZON;
use super::tree::{Goal, Task, Tree};

/// How often in a row a cell may be split between two gatherings.
const FORKS: usize = 4;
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

pub struct Atlas<'a> {
    carrier: &'a Carrier<'a>,
    tree: Tree<'a>,
    plan: Plan,
    /// The work at which it gives up.
    mark: u64,
}

/// Cells that are gathered at one time: each with its number, and its route to the next gathering.
type Layer = Vec<(usize, Arc<Cell>, Route)>;

impl<'a> Atlas<'a> {
    pub fn new(carrier: &'a Carrier<'a>, plan: Plan, mark: u64) -> Self {
        Self { carrier, tree: Tree::new(carrier), plan, mark }
    }

    /// The start's route and all cells, or else the step that it got to. `first` leaves all its sets
    /// open at the step `outset`.
    pub fn chart(&self, first: Route, outset: usize) -> Result<(Route, Cells), usize> {
        let (carrier, Plan { cells: count, stride, .. }) = (self.carrier, self.plan);
        let mut layer: Layer = vec![(usize::MAX, Arc::default(), first)];
        let mut cells = Cells::default();
        for (gathering, step) in (0usize..).zip((outset..MOST_STEPS).step_by(stride)) {
            if carrier.is_past(self.mark) {
                return Err(step);
            }
            let sets = open_sets(layer.iter().map(|it| &it.2));
            let partition = Partition::around(carrier, &sets, count);
            let is_due = step >= FIRST_CLOSING && gathering.is_power_of_two();
            let is_endless = carrier.flow.last.is_none_or(|last| last > FAR_HORIZON * step);
            let closed = (is_due && is_endless && !carrier.stepper.is_timed())
                .then(|| self.close(&layer, &partition, 2 * gathering + SPARE_ROUNDS))
                .flatten();
            if let Some(all) = closed.or_else(|| sets.is_empty().then(|| layer.clone())) {
                cells.extend(all.into_iter().map(|(number, cell, route)| (number, (cell, route))));
                return Ok((cells.remove(&usize::MAX).expect("the start is there").1, cells));
            }
            let mut numbers = FxHashMap::default();
            let landed = self.land(&mut layer, &partition, &mut numbers);
            cells.extend(layer.into_iter().map(|(number, cell, route)| (number, (cell, route))));
            let next = each(landed, &|(number, sets)| {
                (!carrier.is_past(self.mark)).then_some(())?;
                let cell = self.around(&sets, step, 0.0);
                Some((number, cell.clone(), self.leave(&cell)?))
            });
            layer = next.into_iter().collect::<Option<_>>().ok_or(step)?;
        }
        Err(MOST_STEPS)
    }

    fn reach(&self, set: Set, step: usize) -> Option<Route> {
        let has_failed = &AtomicBool::new(false);
        self.tree.begin(
            set,
            self.carrier.symbols,
            Task::new(Goal::Reach(step), FORKS, self.mark, has_failed),
        )
    }

    fn leave(&self, cell: &Arc<Cell>) -> Option<Route> {
        self.reach(self.carrier.stepper.open(cell)?, cell.step + self.plan.stride)
    }

    fn around(&self, sets: &[Set], step: usize, room: f64) -> Arc<Cell> {
        let cell = self.carrier.enclose(&sets.iter().collect::<Vec<_>>(), room, self.plan.may_lean);
        Cell { step, ..cell.expect("there are sets") }.into()
    }

    /// Cuts the open sets of the routes along the partition, and has each part enter the cell of its
    /// region. `numbers` has those cells by region. Returns the parts by cell.
    fn land(
        &self,
        layer: &mut Layer,
        partition: &Partition,
        numbers: &mut FxHashMap<usize, usize>,
    ) -> Vec<(usize, Vec<Set>)> {
        let routes = layer.iter_mut().map(|it| std::mem::take(&mut it.2)).collect();
        let sorted = each(routes, &|route: Route| {
            let each = route.into_iter().map(|word| match word {
                Word::Open(set) => partition.sort(self.carrier, &set),
                word => (vec![word], Vec::new()),
            });
            let (words, regions): (Vec<_>, Vec<_>) = each.unzip();
            (words.concat(), regions.concat())
        });
        let mut landed = BTreeMap::<usize, Vec<Set>>::new();
        for ((.., route), (words, regions)) in layer.iter_mut().zip(sorted) {
            let mut regions = regions.into_iter();
            let entering = words.into_iter().map(|word| {
                let Word::Open(set) = word else { return word };
                let region = regions.next().expect("each part has a region");
                let number = *numbers.entry(region).or_insert_with(|| self.carrier.new_cell());
                landed.entry(number).or_default().push(*set);
                Word::Enter(number)
            });
            *route = entering.collect();
        }
        landed.into_iter().collect()
    }

    /// The layer, and cells that hold all that comes out of it and of themselves, if so many rounds find them.
    fn close(&self, layer: &Layer, partition: &Partition, rounds: usize) -> Option<Layer> {
        let (mut numbers, mut done, mut latest) =
            (FxHashMap::default(), Cells::default(), layer.clone());
        for round in 0..rounds {
            let landed = self.land(&mut latest, partition, &mut numbers);
            done.extend(latest.into_iter().map(|(number, cell, route)| (number, (cell, route))));
            let grown = each(landed, &|(number, sets)| {
                let cell = match done.get(&number) {
                    None => self.around(&sets, 0, ROOM.0),
                    Some((cell, _)) => {
                        let (mut cell, sets) = (Cell::clone(cell), Vec::from_iter(&sets));
                        let lead = (LEAD.0 * round as f64).min(LEAD.1);
                        self.carrier.grow(&mut cell, &sets, lead, ROOM).then_some(())?;
                        cell.into()
                    }
                };
                Some(self.leave(&cell).map(|route| (number, cell, route)))
            });
            latest = grown.into_iter().flatten().collect::<Option<_>>()?;
            if latest.is_empty() {
                return Some(
                    done.into_iter().map(|(number, (cell, route))| (number, cell, route)).collect(),
                );
            }
        }
        None
    }
}
