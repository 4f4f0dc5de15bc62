//! Searches in floats for a derivation that the kernel accepts, or for an exact counterexample.

mod outcome;

use opacert_model::{Counterexample, Query, Rational};
pub use outcome::{Budget, Outcome, Reason};

pub fn decide(query: &Query, _budget: &Budget) -> Outcome {
    attack(query, 0, 100).map_or(Outcome::Undecided(Reason::Nodes), Outcome::Refuted)
}

/// Looks at about `effort` random points.
pub fn attack(query: &Query, seed: u64, effort: usize) -> Option<Counterexample> {
    let mut sampler = opacert_numeric::Sampler::new(&query.graph, &query.variables, query.premise);
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..effort).find_map(|_| refute_near(query, &sampler.sample(&mut rng, 0.3)?))
}

pub fn refute_near(query: &Query, point: &[f64]) -> Option<Counterexample> {
    let exact: Option<Vec<_>> = point.iter().map(|x| Rational::from_f64_rounded(*x, 10)).collect();
    query.refute(&exact?)
}
