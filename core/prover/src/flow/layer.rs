//! The cells that are gathered at one time, and how their sets land in the next ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use opacert_kernel::flow::Set;

use super::carrier::{Carrier, each};
use super::partition::Partition;
use super::route::{Cells, Route, Word, continue_with, keeping, open_sets};

/// Their routes lead to the next gathering.
pub type Layer = Cells;

/// The number that stands for the start among the cells.
pub const START: usize = usize::MAX;

/// The route of a set that has yet to move.
pub fn opening(carrier: &Carrier, set: Set) -> Route {
    vec![Word::Keep(carrier.symbols), Word::Open(keeping(set, carrier.symbols).into())]
}

pub fn sets_of(layer: &Layer) -> Vec<&Set> {
    open_sets(layer.values().map(|it| &it.1))
}

pub fn routes_of(layer: &mut Layer) -> impl Iterator<Item = &mut Route> {
    layer.values_mut().map(|it| &mut it.1)
}

/// Cuts the open sets along the partition, and returns the region of each part in their order.
pub fn cut(carrier: &Carrier, layer: &mut Layer, partition: &Partition) -> Vec<usize> {
    let sorted = each(sets_of(layer), &|set| partition.sort(carrier, set));
    let (routes, regions): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
    continue_with(routes_of(layer), routes);
    regions.concat()
}

/// Has each open set in turn enter the cell with that number. Returns the sets by cell.
pub fn land(layer: &mut Layer, numbers: &[usize]) -> Vec<(usize, Vec<Set>)> {
    let mut landed = BTreeMap::<usize, Vec<Set>>::new();
    let entries = numbers.iter().map(|number| vec![Word::Enter(*number, Arc::default())]);
    for (number, set) in numbers.iter().zip(continue_with(routes_of(layer), entries)) {
        landed.entry(*number).or_default().push(Arc::unwrap_or_clone(set));
    }
    landed.into_iter().collect()
}

/// The start's route, and all cells.
pub fn finished(mut cells: Cells, last: Layer) -> (Route, Cells) {
    cells.extend(last);
    (cells.remove(&START).expect("the start is there").1, cells)
}
