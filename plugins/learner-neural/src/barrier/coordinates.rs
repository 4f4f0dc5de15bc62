//! What the barrier sees of a pair, and the directions in which attacks move one.

use fastrand::Rng;
use opacert_plant::extent;
use opacert_synthesis::Runner;

use crate::frame::{Frame, normalised};
use crate::numbers::pick;
use crate::pair::{Direction, PairSystem, Space};

/// The least unit of an error, as a share of the leeway, and of a state, as one of its radius.
const FINEST: f64 = 0.1;
const BLIND_TRIALS: usize = 2000;

#[derive(Clone)]
pub struct Coordinates {
    /// The decoy's errors, and then the secret run's states unless the barrier is blind to them.
    pub frame: Frame,
    pub errors: usize,
    /// For each error, the argument at which it is zero, or nearest to that among the reached pairs.
    pub rest: Vec<f64>,
    /// The errors, the secret run's states, the inputs, and `step`.
    pub directions: Vec<Direction>,
}

impl Coordinates {
    /// Scales each error, which is an offset that is not tied, so that the reached pairs fill about
    /// −1 to 1. The barrier is blind to the secret run if that is allowed and seems enough.
    pub fn new(
        system: &mut PairSystem,
        reached: &[Vec<f64>],
        may_be_blind: bool,
        runner: &mut Runner,
    ) -> Self {
        let PairSystem { graph, space, leeway, offsets, .. } = system;
        let (mut formulas, mut directions, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        let mut see = |entry: usize, centre: f64, unit: f64| {
            let value = graph.variable(entry);
            formulas.push(normalised(graph, value, centre, unit));
        };
        for state in offsets.free() {
            let entry = space.offsets.start + state;
            let (low, high) = extent(reached.iter().map(|pair| pair[entry]));
            let unit = ((high - low) / 2.0).max(FINEST * leeway[state]);
            let unit = unit.min(2.0 * space.radius(entry).max(leeway[state]));
            see(entry, low.midpoint(high), unit);
            directions.push((entry, unit));
            rest.push((low.max(0.0).min(high) - low.midpoint(high)) / unit);
        }
        for entry in (0..space.inputs.end).chain([space.step]).filter(|it| space.radius(*it) > 0.0)
        {
            let (low, high) = extent(reached.iter().map(|pair| pair[entry]));
            // Runs may fill only a small part of generous bounds.
            let unit = (high - low).clamp(FINEST * space.radius(entry), space.radius(entry));
            directions.push((entry, unit));
            if !space.inputs.contains(&entry) {
                see(entry, low.midpoint(high), unit);
            }
        }
        let mut all =
            Self { frame: Frame::new(graph, formulas), errors: rest.len(), rest, directions };
        if may_be_blind && all.errors_suffice(system, reached, runner) {
            all.frame = Frame::new(&mut system.graph, all.frame.formulas[..all.errors].to_vec());
        }
        all
    }

    /// Moves a pair, with its errors held, to anywhere in the bounds and often onto them.
    pub fn transplant(&self, space: &mut Space, pair: &mut [f64], rng: &mut Rng) {
        let (on_face, directions) = (*pick(rng, &[0.1, 0.5, 0.9]), &self.directions[self.errors..]);
        let jump = |&(entry, unit): &Direction| {
            let share = if rng.f64() < on_face { f64::from(rng.u8(..2)) } else { rng.f64() };
            (space.bounds[entry].0 + 2.0 * share * space.radius(entry) - pair[entry]) / unit
        };
        let units: Vec<f64> = directions.iter().map(jump).collect();
        space.shift(pair, directions, units);
    }

    /// Whether the errors that were reached seem harmless wherever the secret run is.
    fn errors_suffice(
        &self,
        system: &mut PairSystem,
        reached: &[Vec<f64>],
        runner: &mut Runner,
    ) -> bool {
        let is_harmful = |_| {
            let mut point = pick(&mut runner.rng, reached).clone();
            self.transplant(&mut system.space, &mut point, &mut runner.rng);
            runner.redraw_input(&mut point)
                && system.admits(&point, true)
                && system.fails(&mut point, true)
        };
        self.errors > 0 && !(0..BLIND_TRIALS).any(is_harmful) && system.space.horizon.is_none()
    }
}
