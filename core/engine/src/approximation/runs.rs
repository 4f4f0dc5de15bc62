//! Random runs of a model or a reference, on which errors are measured.

use fastrand::Rng;
use opacert_model::{Instance, Problem};
use opacert_numeric::Sampler;
use opacert_plant::{Plant, Run, RunGenerator};

use super::measure::sampler;

/// How often a start's coordinate is at an end of its range: corners, the interior and faces in turn.
const ON_FACE: [f64; 3] = [1.0, 0.0, 0.7];
/// An input is held for about 2ⁿ steps, where n is drawn for each run from below this.
const HOLD_BITS: i32 = 10;

pub fn drawn(mut set: Sampler, count: usize) -> Vec<Vec<f64>> {
    let mut rng = Rng::with_seed(0);
    let chances = ON_FACE.into_iter().cycle().take(count);
    chances.filter_map(|on_face| set.sample(&mut rng, on_face)).collect()
}

/// Up to so many secret starts, and as many of decoys.
pub fn starts_of_both_kinds(problem: &Problem, count: usize) -> [Vec<Vec<f64>>; 2] {
    [Instance::is_secret_start, Instance::is_decoy_start]
        .map(|it| drawn(sampler(problem, it), count))
}

pub struct Runs {
    plant: Plant,
    rng: Rng,
}

impl Runs {
    pub fn of(problem: &Problem) -> Self {
        Self::with(Plant::new(problem))
    }

    pub fn with(plant: Plant) -> Self {
        Self { plant: plant.without_leeway(), rng: Rng::with_seed(0) }
    }

    /// The points of a run of up to that many steps; see [`Run`].
    pub fn from(&mut self, start: &[f64], steps: usize) -> Vec<Vec<f64>> {
        let generator = RunGenerator::new(steps, 0.5_f64.powi(self.rng.i32(0..HOLD_BITS)));
        generator.extend(&mut self.plant, Run::starting_at(start.to_vec()), &mut self.rng).points
    }
}
