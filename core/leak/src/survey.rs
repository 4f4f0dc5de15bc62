//! Finds the scale that secret runs really move on. Bounds may be a million times wider, and the
//! search's tolerances would then swallow δ.

use fastrand::Rng;
use opacert_model::Problem;
use opacert_plant::extent;
use opacert_prover::Budget;

use crate::context::Context;
use crate::secret::Secret;
use crate::system::{Domain, System};

const RUNS: usize = 12;
const STEPS: usize = 24;
/// A state's usual range reaches this many times the runs' spread beyond them, on each side.
const ROOM: f64 = 20.0;

pub fn surveyed(problem: &Problem) -> System {
    let system = System::new(problem, Domain::all(problem));
    let (rng, budget) = (&mut Rng::with_seed(0), &Budget::unlimited());
    let cx = &mut Context { system: &system, rng, budget };
    let states: Vec<_> =
        (0..RUNS).flat_map(|_| Secret::wander(cx, None, STEPS).run.states).collect();
    let mut domains = system.domains.clone();
    for (at, domain) in domains.iter_mut().enumerate().take(system.states) {
        let (low, high) = extent(states.iter().map(|state| state[at]));
        let room = ROOM * (high - low).max(low.abs().max(high.abs()) / ROOM);
        if room > 0.0 && !domain.is_finite() {
            domain.usual = (domain.range.0.max(low - room), domain.range.1.min(high + room));
        }
    }
    let is_same = domains.iter().all(|domain| domain.usual == domain.range);
    if is_same { system } else { System::new(problem, domains) }
}
