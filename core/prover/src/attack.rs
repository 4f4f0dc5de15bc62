//! Cheap ways to a counterexample, which prove nothing when they fail.

use opacert_model::{Counterexample, Query, Rational};
use opacert_numeric::{Sampler, Tape};

use crate::Budget;
use crate::number::{decimal, simplest_near};
use crate::search::refute_around;

/// The starting points that the sampler goes through for one answer.
const STARTS_PER_SAMPLE: usize = 24;
/// Rounder points are tried first, as shares of each variable's range.
const ROUNDINGS: [f64; 5] = [1e-2, 1e-4, 1e-7, 1e-11, 0.0];
/// How far from the point a repair looks, as a share of each range, and for how many nodes.
const REPAIR: (f64, u64) = (1e-4, 30);
/// A repair is a small search, so an attack makes no more than this many.
const MAX_REPAIRS: usize = 2;

/// Follows gradients toward a violation from about `effort` random points.
pub fn attack(query: &Query, seed: u64, effort: usize) -> Option<Counterexample> {
    let mut points = violations(query, seed, effort.div_ceil(STARTS_PER_SAMPLE));
    points
        .by_ref()
        .take(MAX_REPAIRS)
        .find_map(|point| refute_near(query, &point))
        .or_else(|| points.find_map(|point| by_rounding(query, &point)))
}

/// An exact counterexample at or next to a point that is one up to rounding.
pub fn refute_near(query: &Query, point: &[f64]) -> Option<Counterexample> {
    if point.len() != query.variables.len() || !point.iter().all(|value| value.is_finite()) {
        return None;
    }
    by_rounding(query, point)
        .or_else(|| refute_around(query, point, REPAIR.0, &Budget::of_nodes(REPAIR.1)))
}

/// [`attack`] without repairs, for the search itself.
pub fn by_sampling(query: &Query, seed: u64, samples: usize) -> Option<Counterexample> {
    violations(query, seed, samples).find_map(|point| by_rounding(query, &point))
}

fn violations(query: &Query, seed: u64, samples: usize) -> impl Iterator<Item = Vec<f64>> {
    let mut graph = query.graph.clone();
    let fails = graph.not(query.conclusion);
    let violated = graph.all(vec![query.premise, fails]);
    let mut sampler = Sampler::new(&graph, &query.variables, violated);
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..samples).filter_map(move |_| sampler.sample(&mut rng, 0.3))
}

fn by_rounding(query: &Query, point: &[f64]) -> Option<Counterexample> {
    let mut tape = Tape::new(&query.graph, [query.premise.0, query.conclusion.0]);
    let mut last = None;
    ROUNDINGS.into_iter().find_map(|share| {
        let rounded: Vec<f64> = (query.variables.iter().zip(point))
            .map(|(variable, value)| simplest_near(*value, share * variable.range.width().to_f64()))
            .collect();
        tape.run(&rounded);
        let is_plausible =
            (tape.holds(0) || tape.value(0) > -1e-9) && (!tape.holds(1) || tape.value(1) < 1e-9);
        (is_plausible && last.replace(rounded.clone()).as_ref() != Some(&rounded)).then_some(())?;
        let within = |(variable, value): (&opacert_model::Variable, &f64)| -> Rational {
            decimal(*value).clamp(variable.range.lower.clone(), variable.range.upper.clone())
        };
        query.refute(&query.variables.iter().zip(&rounded).map(within).collect::<Vec<_>>())
    })
}
