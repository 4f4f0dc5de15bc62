//! Shows that each run stays in one of a flow's tubes.
//!
//! All sets move in step. Every few steps they are gathered into cells, by where they are and by the
//! tubes that they have stayed in. If a set is left with no tube, all begins anew with a finer grain.

mod gathering;
mod groups;
mod outlook;
mod sifting;

use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use opacert_kernel::flow::Set;
use opacert_model::{Counterexample, Query, Tubes};

use self::outlook::Outlook;
use self::sifting::{Halt, Sifting};
use super::breach;
use super::carrier::{Carrier, each};
use super::centres::Centres;
use super::layer::{self, Layer, START, opening};
use super::route::{Cells, Route, continue_with};

/// The first grain, its factor from one try to the next, and the last.
const GRAIN: (f64, f64, f64) = (0.25, 0.7, 0.02);
/// The steps between two gatherings, as a share of the horizon times the grain's root. Each gathering
/// adds corners that no run reaches, and each step between two takes more of a tube's width.
const STRIDE: f64 = 0.13;
/// Sets are gathered sooner once forks have multiplied them by this.
const FORKED: usize = 3;
/// A longer proof, or one with more words for one move, would take more memory and time than it is worth.
const MOST_CELLS: usize = 100_000;
const MOST_WORDS: usize = 1_000_000;
/// After a failure, so many steps are simulated for each cell in search of a run that is to blame.
const SIMULATED: usize = 100;

pub struct Sieve {
    centres: Centres,
    start: Set,
    /// How far the outputs may differ within one region, as a share of the tubes' radius.
    grain: f64,
    attempt: Attempt,
    /// The furthest step that an earlier one got to.
    reached: usize,
}

#[derive(Default)]
struct Attempt {
    /// Empty before it has begun.
    layer: Layer,
    /// Those of the earlier layers.
    cells: Cells,
    /// The number of sets that the layer began with, and the moves that they have made since.
    sets: usize,
    moves: usize,
}

impl Sieve {
    pub fn new(tubes: &Tubes, start: Set) -> Self {
        let (centres, attempt) = (Centres::of(tubes), Attempt::default());
        Self { centres, start, grain: GRAIN.0, attempt, reached: 0 }
    }

    /// The start's route and the cells that it leads to, or a run that leaves all tubes.
    pub fn go_on(
        &mut self,
        carrier: &Carrier,
        query: &Query,
    ) -> Option<Result<(Route, Cells), Counterexample>> {
        while !carrier.is_past(u64::MAX) && self.dead_end().is_none() {
            let Self { centres, start, grain, attempt, .. } = self;
            let at =
                |step| Sifting { outlook: Outlook::new(carrier, centres, step), grain: *grain };
            if attempt.layer.is_empty() {
                attempt.layer.insert(START, (Arc::default(), opening(carrier, start.clone())));
                attempt.sets = at(0).cut(&mut attempt.layer).len();
            }
            let sets = layer::sets_of(&attempt.layer);
            let Some(step) = sets.first().map(|it| it.step().unwrap_or(0)) else {
                let Attempt { layer, cells, .. } = take(attempt);
                return Some(Ok(layer::finished(cells, layer)));
            };
            let stride = STRIDE * grain.sqrt() * carrier.flow.last.unwrap_or(0) as f64;
            let is_due = attempt.moves >= (stride.round() as usize).max(1)
                || sets.len() > FORKED * attempt.sets;
            match if is_due { attempt.gather(&at(step)) } else { attempt.advance(&at(step)) } {
                Ok(()) | Err(Halt::Interrupted) => continue,
                Err(Halt::Lost) => *grain *= GRAIN.1,
                Err(Halt::TooLong) => *grain = 0.0,
            }
            let steps = SIMULATED * (attempt.cells.len() + attempt.layer.len());
            (self.attempt, self.reached) = (Attempt::default(), self.reached.max(step));
            carrier.spend_in_floats(steps);
            if let Some(found) = breach::find(query, carrier.flow, self.grain.to_bits(), steps) {
                return Some(Err(found));
            }
        }
        None
    }

    /// The step that no grain gets past.
    pub fn dead_end(&self) -> Option<usize> {
        (self.grain < GRAIN.2).then_some(self.reached)
    }
}

impl Attempt {
    /// Has each set make one move.
    fn advance(&mut self, sifting: &Sifting) -> Result<(), Halt> {
        let words = AtomicUsize::new(0);
        let moved = each(layer::sets_of(&self.layer), &|set| {
            (words.load(Relaxed) < MOST_WORDS).then_some(()).ok_or(Halt::TooLong)?;
            sifting.moved(set).inspect(|route| _ = words.fetch_add(route.len(), Relaxed))
        });
        let moved: Vec<Route> = moved.into_iter().collect::<Result<_, _>>()?;
        continue_with(layer::routes_of(&mut self.layer), moved);
        self.moves += 1;
        Ok(())
    }

    fn gather(&mut self, sifting: &Sifting) -> Result<(), Halt> {
        (self.cells.len() + self.layer.len() < MOST_CELLS).then_some(()).ok_or(Halt::TooLong)?;
        let mut ended = self.layer.clone();
        self.layer = sifting.next_layer(&mut ended).ok_or(Halt::Interrupted)?;
        self.cells.extend(ended);
        (self.sets, self.moves) = (self.layer.len(), 0);
        Ok(())
    }
}
