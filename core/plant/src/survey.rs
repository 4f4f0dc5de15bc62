//! Finds the scale that secret runs really move on. Bounds may be a million times wider, and a
//! search's tolerances would then swallow δ.

use fastrand::Rng;
use opacert_model::Problem;

use crate::tuning::{SURVEY, USUAL_ROOM};
use crate::{domain::Domain, generator::RunGenerator, plant::Plant, run::Run};
use crate::{scale::extent, sets::secret_starts};

/// [`Domain::all`], with each state's usual range narrowed to the surroundings of some runs.
pub fn surveyed_domains(problem: &Problem) -> Vec<Domain> {
    let (mut plant, mut starts) = (Plant::new(problem), secret_starts(problem));
    let (rng, (runs, steps), mut points) = (&mut Rng::with_seed(0), SURVEY, Vec::new());
    for start in (0..runs).filter_map(|_| starts.sample(rng, 0.7)).collect::<Vec<_>>() {
        let generator = RunGenerator::new(steps, if rng.bool() { 0.0 } else { 0.2 });
        points.extend(generator.extend(&mut plant, Run::starting_at(start), rng).points);
    }
    let mut domains = Domain::all(problem);
    for (at, domain) in plant.states().zip(&mut domains) {
        let (low, high) = extent(points.iter().map(|point| point[at]));
        let room = (USUAL_ROOM * (high - low)).max(low.abs()).max(high.abs());
        if room.is_normal() && !domain.is_finite() {
            domain.usual = (domain.range.0.max(low - room), domain.range.1.min(high + room));
        }
    }
    domains
}
