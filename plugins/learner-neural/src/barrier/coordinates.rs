//! What the barrier sees of a pair, and the directions in which attacks move one.

use fastrand::Rng;
use opacert_lp::Affine;
use opacert_model::Rational;
use opacert_plant::extent;

use crate::decoy::Decoy;
use crate::frame::{Frame, normalised};
use crate::numbers::pick;
use crate::system::{RunPool, System};
use crate::tuning::HAZARD_TOLERANCE;

/// The least unit of an error, as a share of the leeway, and of a state, as one of its radius.
const FINEST: f64 = 0.1;

/// One unit of a scaled coordinate, as changes to a point's entries. The first entry is its own.
pub type Direction = Vec<(usize, f64)>;

#[derive(Clone)]
pub struct Coordinates {
    /// The decoy's errors, and then the secret run's states unless the barrier is blind to them.
    pub frame: Frame,
    pub errors: usize,
    /// For each error, the argument at which it is zero, or nearest to that among the reached pairs.
    pub rest: Vec<f64>,
    /// The errors, the secret run's states with the errors held, the inputs, and `step`.
    pub directions: Vec<Direction>,
}

impl Coordinates {
    /// Scales each error so that the reached pairs fill about −1 to 1.
    pub fn new(system: &System, decoy: &Decoy, reached: &[Vec<f64>], blind: bool) -> Self {
        let (layout, formulas) = (system.layout, &decoy.formulas);
        let (mut forms, mut directions, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        for state in formulas.free() {
            let (error, entry) = (formulas.error(system, state), layout.decoy(state));
            let alone: Frame = [error.clone()].into_iter().collect();
            let (low, high) = extent(reached.iter().flat_map(|pair| alone.at(pair)));
            let unit = ((high - low) / 2.0).max(FINEST * system.leeway[state]);
            let unit = unit.min(2.0 * system.radius(entry).max(system.leeway[state]));
            forms.push(normalised(&error, low.midpoint(high), unit));
            directions.push(vec![(entry, unit)]);
            rest.push((low.max(0.0).min(high) - low.midpoint(high)) / unit);
        }
        let errors = forms.len();
        for entry in (0..layout.decoy(0)).chain([layout.step()]) {
            let is_input = layout.input_range().contains(&entry);
            let (low, high) = if is_input {
                system.bounds[entry]
            } else {
                extent(reached.iter().map(|pair| pair[entry]))
            };
            // Runs may fill only a small part of generous bounds.
            let unit = (high - low).clamp(FINEST * system.radius(entry), system.radius(entry));
            if unit > 0.0 && !blind && !is_input {
                forms.push(normalised(&Affine::term(entry), low.midpoint(high), unit));
            }
            let mut direction = vec![(entry, unit)];
            if formulas.ties.get(entry) == Some(&None) {
                let share = formulas.aims[entry].weights.get(&entry).map_or(0.0, Rational::to_f64);
                direction.push((layout.decoy(entry), share * unit));
            }
            directions.push(direction);
        }
        directions.retain(|direction| direction[0].1 > 0.0);

        Self { frame: forms.into_iter().collect::<Frame>().or_constant(), errors, rest, directions }
    }

    /// Moves a point by so many units in each direction, and back into its bounds.
    pub fn shift(&self, system: &System, point: &mut [f64], units: &[f64]) {
        for (direction, units) in self.directions.iter().zip(units).rev() {
            let (own, unit) = direction[0];
            let taken = (system.snap(own, point[own] + units * unit) - point[own]) / unit;
            direction[1..].iter().for_each(|(entry, unit)| point[*entry] += taken * unit);
            point[own] = system.snap(own, point[own] + units * unit);
        }
    }

    /// A gradient over a point's entries as one over the directions, without those that are
    /// discrete or that would lead out of the bounds.
    pub fn ascent(&self, system: &System, point: &[f64], gradient: &[f64]) -> Vec<f64> {
        let slope = |direction: &Direction| {
            let slope: f64 = direction.iter().map(|(entry, unit)| gradient[*entry] * unit).sum();
            let (own, (low, high)) = (direction[0].0, system.bounds[direction[0].0]);
            let blocked = if slope > 0.0 { point[own] >= high } else { point[own] <= low };
            if blocked || system.discrete[own] { 0.0 } else { slope }
        };
        self.directions.iter().map(slope).collect()
    }

    /// A pair with the same errors as the given one, anywhere in the bounds and often on them.
    pub fn transplant(&self, system: &System, pair: &[f64], rng: &mut Rng) -> Vec<f64> {
        let on_face = *pick(rng, &[0.1, 0.5, 0.9]);
        let jump = |direction: &Direction| {
            let (own, unit) = direction[0];
            if (system.layout.decoy(0)..system.layout.step()).contains(&own) {
                return 0.0;
            }
            let share = if rng.f64() < on_face { f64::from(rng.u8(..2)) } else { rng.f64() };
            (system.bounds[own].0 + 2.0 * share * system.radius(own) - pair[own]) / unit
        };
        let mut point = pair.to_vec();
        self.shift(system, &mut point, &self.directions.iter().map(jump).collect::<Vec<_>>());
        point
    }

    /// Whether the errors that were reached seem harmless wherever the secret run is, so that a
    /// barrier need not look at that.
    pub fn errors_suffice(
        &self,
        system: &System,
        decoy: &mut Decoy,
        pool: &mut RunPool,
        reached: &[Vec<f64>],
        rng: &mut Rng,
    ) -> bool {
        let is_harmless = |_| {
            let pair = pick(rng, reached);
            let point = self.transplant(system, pair, rng);
            let Some(mut point) = pool.with_input(point, rng) else {
                return true;
            };
            !decoy.admits(&point, true) || {
                let hazards = decoy.step.hazards;
                decoy.step.run(&mut point).worst(0..hazards) <= HAZARD_TOLERANCE
            }
        };
        self.errors > 0 && system.problem.horizon.is_none() && (0..2000).all(is_harmless)
    }
}
