//! From a run that seems to leak to an exact witness in round numbers that still does.

use opacert_model::{Notion, Problem, Rational, Witness};
use opacert_numeric::decimal::roundings;

use crate::context::Context;
use crate::decoy::RunPair;
use crate::exact::made_exact;
use crate::run::Pattern;
use crate::secret::Secret;
use crate::steer::{Task, nudge};
use crate::system::{Bounds, Domain};
use crate::tuning::ROUNDING;

/// Ways to round, the roundest first: the room that the run first keeps from the walls, and how
/// far each number may then move, both as shares of its range.
const ROUNDINGS: [(f64, f64); 11] = [
    (0.0, 0.2),
    (0.0, 3e-2),
    (0.0, 3e-3),
    (0.0, 2e-4),
    (2e-3, 2e-4),
    (2e-4, 5e-6),
    (0.0, 5e-6),
    (1e-5, 1e-8),
    (0.0, 1e-9),
    (1e-5, 1e-13),
    (0.0, 1e-13),
];
/// A number of the problem's that is no longer than this is as good as a round one.
const SHORT_BITS: usize = 48;

/// The roundest exact secret run near this one that keeps its decoys at least `target` away.
pub fn rounded(
    cx: &mut Context,
    problem: &Problem,
    pair: &RunPair,
    target: f64,
) -> Option<Witness> {
    let (system, Secret { run, moment }) = (cx.system, &pair.secret);
    let (aims, pattern) = ([pair.forecast(cx)], Pattern::of(system, run));
    let task = Task::around(system, &system.secret, run, *moment);
    let mut last = None;
    for (inset, tolerance) in ROUNDINGS {
        let away = Task { inset, aims: &aims, held: Some(&pattern), ..task };
        let base =
            if inset > 0.0 { nudge(cx, &away, run, 30.0 * inset) } else { Some(run.clone()) };
        let Some(base) = base.filter(|_| !cx.is_stopped()) else { continue };
        let start = base.states[0].iter().zip(&system.domains).enumerate();
        let input = |input: &Vec<f64>| {
            let values = input.iter().zip(system.input_domains());
            values
                .map(|(value, (domain, bounds))| round(*value, domain, bounds, tolerance))
                .collect()
        };
        let witness = Witness {
            start: start
                .map(|(at, (value, domain))| {
                    round(*value, domain, task.start_bounds(at), tolerance)
                })
                .collect(),
            inputs: base.inputs.iter().map(input).collect(),
            secret_step: (system.notion == Notion::InfiniteStep).then_some(*moment),
        };
        if last.replace(witness.clone()).is_some_and(|last| last == witness) {
            continue;
        }
        if pair.changed_to(cx, &system.replay_witness(&witness), target).is_some()
            && let Some(witness) = made_exact(cx, problem, witness)
        {
            return Some(witness);
        }
    }
    None
}

/// A short number within the bounds, and within `tolerance` times the range of `value`.
fn round(value: f64, domain: &Domain, (lower, upper): Bounds, tolerance: f64) -> Rational {
    let reach = if domain.is_finite() { 0.0 } else { tolerance * domain.width() };
    let allowed = (value - reach).max(lower)..=(value + reach).min(upper);
    let landmark = domain.landmarks.iter().find(|landmark| {
        let at = landmark.to_f64();
        (lower..=upper).contains(&at) && (at - value).abs() <= ROUNDING * domain.width()
    });
    let decimal = || {
        roundings(value, value.abs() + domain.width())
            .find(|decimal| allowed.contains(&decimal.to_f64()))
    };
    match landmark {
        Some(landmark)
            if landmark.bits() <= SHORT_BITS
                || reach < ROUNDING * domain.width()
                || lower == upper =>
        {
            landmark.clone()
        }
        _ => decimal().or(landmark.cloned()).or(Rational::from_f64(value)).unwrap_or_default(),
    }
}
