//! The places that secret runs have reached, each with the shortest way there. Going on from a
//! rarely seen one gets through doors that random runs would not.

use std::sync::Arc;

use fastrand::Rng;
use opacert_plant::Trace;
use rustc_hash::FxHashMap;

use crate::system::System;

const MOST_PLACES: usize = 2048;
/// A place is a cell of a grid with this many along each continuous range.
const CELLS: f64 = 3.0;
/// The rarest of this many random places is picked.
const DRAWS: usize = 6;

struct Place {
    run: Arc<Trace>,
    step: usize,
    visits: u64,
}

#[derive(Default)]
pub struct ReachedStates {
    places: Vec<Place>,
    by_cell: FxHashMap<Vec<i64>, usize>,
}

impl ReachedStates {
    pub fn record(&mut self, system: &System, run: &Trace) {
        let mut shared = None;
        for (step, state) in run.states.iter().enumerate() {
            let mut place = |visits| {
                let run = shared.get_or_insert_with(|| Arc::new(run.clone())).clone();
                Place { run, step, visits }
            };
            let cell = system.cell(state, CELLS);
            if let Some(known) = self.by_cell.get(&cell).map(|at| &mut self.places[*at]) {
                known.visits += 1;
                if step < known.step {
                    *known = place(known.visits);
                }
            } else if self.places.len() < MOST_PLACES {
                self.by_cell.insert(cell, self.places.len());
                self.places.push(place(1));
            }
        }
    }

    /// The way to a rarely seen place that takes fewer than `steps` steps.
    pub fn rare_way(&self, rng: &mut Rng, steps: usize) -> Option<Trace> {
        let drawn = (0..DRAWS).filter_map(|_| rng.choice(&self.places));
        let place = drawn.filter(|place| place.step < steps).min_by_key(|place| place.visits)?;
        Some(place.run.prefix(place.step))
    }
}
