//! Finds the scale that secret runs really move on. Bounds may be a million times wider, and a
//! search's tolerances would then swallow δ.

use fastrand::Rng;
use opacert_model::{Instance, Problem};

use crate::tuning::{SURVEY, USUAL_ROOM};
use crate::{
    domain::Domain,
    generator::RunGenerator,
    plant::{Plant, Step},
    run::Run,
};
use crate::{scale::extent, sets::secret_starts};

/// [`Domain::all`], with each state's usual range narrowed to the surroundings of some runs.
pub fn surveyed_domains(problem: &Problem) -> Vec<Domain> {
    let (mut domains, mut it) = (Domain::all(problem), Instance::new(problem));
    let step = Step::of(&mut it);
    let mut plant = Plant::in_domains(problem, &it.graph, &step, &domains);
    let mut starts = secret_starts(problem);
    let (rng, (runs, steps), mut points) = (&mut Rng::with_seed(0), SURVEY, Vec::new());
    for start in (0..runs).filter_map(|_| starts.sample(rng, 0.7)).collect::<Vec<_>>() {
        let generator = RunGenerator::new(steps, if rng.bool() { 0.0 } else { 0.2 });
        points.extend(generator.extend(&mut plant, Run::starting_at(start), rng).points);
    }
    for (at, domain) in plant.states().zip(&mut domains) {
        let (low, high) = extent(points.iter().map(|point| point[at]));
        let room = (USUAL_ROOM * (high - low)).max(low.abs()).max(high.abs());
        if room.is_normal()
            && !domain.is_finite()
            && domain.usual.0 <= high
            && low <= domain.usual.1
        {
            domain.usual = (domain.usual.0.max(low - room), domain.usual.1.min(high + room));
        }
    }
    domains
}
