//! Counterexamples from random points and rounding alone.

use opacert_model::{Counterexample, Query, Rational, Variable};
use opacert_numeric::decimal::{shortest, simplest_near};
use opacert_numeric::{Sampler, Tape};

/// Rounder points are tried first, as shares of each variable's range.
const ROUNDINGS: [f64; 5] = [1e-2, 1e-4, 1e-7, 1e-11, 0.0];

/// The width of a variable's range, or where that has no end, the size of its value.
pub fn scale_of(variable: &Variable, value: f64) -> f64 {
    let size = if value == 0.0 { 1.0 } else { value.abs() };
    variable.range.finite().map_or(size, |range| range.width().to_f64())
}

pub fn by_sampling(query: &Query, seed: u64, samples: usize) -> Option<Counterexample> {
    violations(query, seed, samples).find_map(|point| by_rounding(query, &point))
}

pub fn violations(query: &Query, seed: u64, samples: usize) -> impl Iterator<Item = Vec<f64>> {
    let mut graph = query.graph.clone();
    let fails = graph.not(query.conclusion);
    let violated = graph.all(vec![query.premise, fails]);
    let mut sampler = Sampler::new(&graph, &query.variables, violated).far_reaching().sparing();
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..samples).filter_map(move |_| sampler.sample(&mut rng, 0.3))
}

pub fn by_rounding(query: &Query, point: &[f64]) -> Option<Counterexample> {
    let mut tape = Tape::new(&query.graph, [query.premise.0, query.conclusion.0]);
    let mut last = None;
    ROUNDINGS.into_iter().find_map(|share| {
        let rounded: Vec<f64> = (query.variables.iter().zip(point))
            .map(|(variable, value)| simplest_near(*value, share * scale_of(variable, *value)))
            .collect();
        tape.run(&rounded);
        let is_plausible =
            (tape.holds(0) || tape.value(0) > -1e-9) && (!tape.holds(1) || tape.value(1) < 1e-9);
        (is_plausible && last.replace(rounded.clone()).as_ref() != Some(&rounded)).then_some(())?;
        let within = |(variable, value): (&Variable, &f64)| -> Rational {
            variable.range.nearest(shortest(*value))
        };
        query.refute(&query.variables.iter().zip(&rounded).map(within).collect::<Vec<_>>())
    })
}
