//! Random runs of a model or a reference, on which errors are measured.

use fastrand::Rng;
use opacert_model::{Instance, Problem, Rational, Relation};
use opacert_numeric::Sampler;
use opacert_plant::{Plant, Run, RunGenerator, Step};

/// How often a start's coordinate is at an end of its range: corners, the interior and faces in turn.
const ON_FACE: [f64; 3] = [1.0, 0.0, 0.7];
/// An input is held for about 2ⁿ steps, where n is drawn for each run from below this.
const HOLD_BITS: i32 = 10;

pub fn drawn(mut set: Sampler, count: usize) -> Vec<Vec<f64>> {
    let mut rng = Rng::with_seed(0);
    let chances = ON_FACE.into_iter().cycle().take(count);
    chances.filter_map(|on_face| set.sample(&mut rng, on_face)).collect()
}

pub struct Runs {
    plant: Plant,
    rng: Rng,
}

impl Runs {
    pub fn of(problem: &Problem) -> Self {
        let mut it = Instance::new(problem);
        let step = Step::of(&mut it);
        Self::with_step(it, step)
    }

    /// The step's walls are taken as they are. A tolerance of the plant's would depend on the units.
    pub fn with_step(mut it: Instance, step: Step) -> Self {
        let signs = it.constants(&[Rational::ONE, -Rational::ONE]);
        let sign = it.graph.choose(step.stays, signs[0], signs[1]);
        let step = Step { stays: it.graph.compare(sign, Relation::AtLeast), ..step };
        Self { plant: Plant::with_step(it.problem, &it.graph, &step), rng: Rng::with_seed(0) }
    }

    /// The points of a run of up to that many steps; see [`Run`].
    pub fn from(&mut self, start: &[f64], steps: usize) -> Vec<Vec<f64>> {
        let generator = RunGenerator::new(steps, 0.5_f64.powi(self.rng.i32(0..HOLD_BITS)));
        generator.extend(&mut self.plant, Run::starting_at(start.to_vec()), &mut self.rng).points
    }
}
