//! Cuts sets into regions from which the outputs go much the same way, and makes cells of the parts.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use opacert_kernel::flow::{Cell, Set};

use super::groups::Groups;
use super::sifting::Sifting;
use crate::flow::carrier::each;
use crate::flow::layer::{self, Layer, opening};
use crate::flow::numbers::extent;
use crate::flow::partition::{Bounds, Cut, Partition};

/// The most regions, times the grain's square.
const REGIONS: f64 = 20.0;
/// No state counts as moving the outputs by more than so many radii over all the sets. Across a jump,
/// no cut would ever be enough.
const STEEPEST: f64 = 8.0;
/// The runs that are simulated from a region, to see which tubes it needs.
const FUTURES: usize = 128;

impl Sifting<'_> {
    /// Cuts the layer's open sets, and returns the region of each part.
    pub fn cut(&self, layer: &mut Layer) -> Vec<usize> {
        let (carrier, outlook) = (self.outlook.carrier, RefCell::new(self.outlook.clone()));
        let best_cut = |whole: &Bounds, region: &Bounds| {
            let cut = |state: usize| {
                let range @ (lower, upper) = region[state];
                let share = (upper - lower) / (whole[state].1 - whole[state].0);
                (STEEPEST * share > self.grain).then_some(())?;
                let urgency = match carrier.is_mode(state) {
                    true => f64::INFINITY,
                    false => outlook.borrow_mut().effect(region, state).min(STEEPEST * share),
                };
                (urgency > self.grain).then_some(Cut { urgency, state, range })
            };
            (0..region.len()).filter_map(cut).max_by(|a, b| a.urgency.total_cmp(&b.urgency))
        };
        let most = (REGIONS / self.grain.powi(2)) as usize;
        let partition = Partition::by(carrier, &layer::sets_of(layer), most, &best_cut);
        layer::cut(carrier, layer, &partition)
    }

    /// Has all open sets enter new cells, and returns those. `None` if the budget ends first.
    pub fn next_layer(&self, layer: &mut Layer) -> Option<Layer> {
        let (carrier, regions) = (self.outlook.carrier, self.cut(layer));
        let mut members = BTreeMap::<usize, Vec<&Set>>::new();
        for (region, set) in regions.iter().zip(layer::sets_of(layer)) {
            members.entry(*region).or_default().push(set);
        }
        let groups = each(members.into_iter().collect(), &|(region, sets)| {
            (!carrier.is_due()).then(|| (region, self.groups(&sets, region as u64)))
        });
        let groups: BTreeMap<usize, Groups> = groups.into_iter().collect::<Option<_>>()?;

        let (mut numbers, mut tubes) = (BTreeMap::new(), BTreeMap::new());
        let number = |(region, set): (&usize, &Set)| {
            let (group, shared) = groups[region].of(set.tubes());
            let number = *numbers.entry((*region, group)).or_insert_with(|| carrier.new_cell());
            tubes.insert(number, shared);
            number
        };
        let numbers = Vec::from_iter(regions.iter().zip(layer::sets_of(layer)).map(number));
        let cells = each(layer::land(layer, &numbers), &|(number, sets)| {
            (!carrier.is_due()).then_some(())?;
            let sets = Vec::from_iter(&sets);
            let faces = self.outlook.clone().faces(&self.bounds(&sets));
            let cell = carrier.enclose(&sets, 0.0, true, faces)?;
            let cell = Arc::new(Cell { tubes: tubes[&number].to_vec(), ..cell });
            Some((number, (cell.clone(), opening(carrier, carrier.stepper.open(&cell)?))))
        });
        cells.into_iter().collect()
    }

    fn groups(&self, sets: &[&Set], seed: u64) -> Groups {
        let (mut outlook, mut rng) = (self.outlook.clone(), Rng::with_seed(seed));
        let futures = || outlook.futures(&self.bounds(sets), FUTURES, &mut rng);
        Groups::new(sets.iter().map(|it| it.tubes()), futures)
    }

    /// The ranges of the states in some sets.
    fn bounds(&self, sets: &[&Set]) -> Bounds {
        (0..self.outlook.carrier.flow.states).filter_map(|state| extent(sets, state)).collect()
    }
}
