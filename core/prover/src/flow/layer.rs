//! The cells that are gathered at one time, and how their sets land in the next ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use opacert_kernel::flow::{Cell, Set};

use super::carrier::{Carrier, each};
use super::partition::Partition;
use super::route::{Cells, Route, Word, keeping, open_sets};

/// Each cell with its number, and its route to the next gathering.
pub type Layer = Vec<(usize, Arc<Cell>, Route)>;

/// The number that stands for the start among the cells.
pub const START: usize = usize::MAX;

/// The route of a set that has yet to move.
pub fn opening(carrier: &Carrier, set: Set) -> Route {
    vec![Word::Keep(carrier.symbols), Word::Open(keeping(set, carrier.symbols).into())]
}

pub fn sets_of(layer: &Layer) -> Vec<&Set> {
    open_sets(layer.iter().map(|it| &it.2))
}

/// Cuts the open sets along the partition, and returns the region of each part in their order.
pub fn cut(carrier: &Carrier, layer: &mut Layer, partition: &Partition) -> Vec<usize> {
    let sorted = each(layer.iter_mut().map(|it| &mut it.2).collect(), &|route: &mut Route| {
        let each = route.drain(..).map(|word| match word {
            Word::Open(set) => partition.sort(carrier, &set),
            word => (vec![word], Vec::new()),
        });
        let (words, regions): (Vec<_>, Vec<_>) = each.unzip();
        *route = words.concat();
        regions.concat()
    });
    sorted.concat()
}

/// Has each open set in turn enter the cell with that number. Returns the sets by cell.
pub fn land(layer: &mut Layer, mut numbers: impl Iterator<Item = usize>) -> Vec<(usize, Vec<Set>)> {
    let mut landed = BTreeMap::<usize, Vec<Set>>::new();
    for word in layer.iter_mut().flat_map(|it| &mut it.2).filter(|it| matches!(it, Word::Open(_))) {
        let number = numbers.next().expect("each set has a cell");
        if let Word::Open(set) = std::mem::replace(word, Word::Enter(number, Arc::default())) {
            landed.entry(number).or_default().push(Arc::unwrap_or_clone(set));
        }
    }
    landed.into_iter().collect()
}

pub fn keep(cells: &mut Cells, layer: Layer) {
    cells.extend(layer.into_iter().map(|(number, cell, route)| (number, (cell, route))));
}

/// The start's route, and all cells.
pub fn finished(mut cells: Cells, last: Layer) -> (Route, Cells) {
    keep(&mut cells, last);
    (cells.remove(&START).expect("the start is there").1, cells)
}
