//! From a run that seems to leak to an exact witness in round numbers that still does.

use opacert_model::{FixedRun, Node, Problem, Rational, Witness};
use opacert_numeric::{decimal::roundings, threshold};
use opacert_plant::{Bounds, Domain, Trace};

use crate::context::Context;
use crate::decoy::RunPair;
use crate::exact::as_secret_run;
use crate::run::Pattern;
use crate::secret::Secret;
use crate::steer::{Task, nudge};
use crate::tuning::ROUNDING;

/// Ways to round, the roundest first: the room that the run first keeps from the walls, and how
/// far each number may then move, both as shares of its range.
pub const ROUNDINGS: [(f64, f64); 11] = [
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
/// The work that an exact step takes, per node.
pub const EXACT_WORK: u64 = 3000;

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
    let (landmarks, mut last) = (landmarks(problem), None);
    for rounding in ROUNDINGS {
        let task = Task { aims: &aims, held: Some(&pattern), ..task };
        let Some(FixedRun { start, inputs }) =
            in_round_numbers(cx, task, run, &landmarks, rounding)
        else {
            continue;
        };
        let secret_step = system.notion.leaves_the_moment_open().then_some(*moment);
        let witness = Witness { start, inputs, secret_step };
        if last.replace(witness.clone()).is_some_and(|last| last == witness) {
            continue;
        }
        if pair.changed_to(cx, &system.replay_witness(&witness), target).is_some() {
            system.charge(EXACT_WORK * system.size() * (witness.inputs.len() as u64 + 1));
            if let Some(witness) = as_secret_run(problem, witness, cx.budget) {
                return Some(witness);
            }
        }
    }
    None
}

/// The run that a task is around, in one of the [`ROUNDINGS`].
pub fn in_round_numbers(
    cx: &Context,
    task: Task,
    run: &Trace,
    landmarks: &[Vec<Rational>],
    (inset, tolerance): (f64, f64),
) -> Option<FixedRun> {
    let (system, away) = (cx.system, Task { inset, ..task });
    let base = if inset > 0.0 { nudge(cx, &away, run, 30.0 * inset) } else { Some(run.clone()) };
    let base = base.filter(|_| !cx.is_stopped())?;
    let round_all = |values: &[f64], first: usize| {
        let values = (first..).zip(values).map(|(at, value)| {
            let bounds = if first == 0 { task.start_bounds(at) } else { system.inputs.bounds[at] };
            round(*value, &system.domains[at], &landmarks[at], bounds, tolerance)
        });
        values.collect()
    };
    Some(FixedRun {
        start: round_all(&base.states[0], 0),
        inputs: base.inputs.iter().map(|input| round_all(input, system.states)).collect(),
    })
}

/// For each variable, the exact numbers that the problem compares it with.
pub fn landmarks(problem: &Problem) -> Vec<Vec<Rational>> {
    let (graph, sets) = (&problem.graph, &problem.sets);
    let variables = problem.states.iter().chain(&problem.inputs);
    let mut all: Vec<Vec<_>> = variables
        .map(|it| {
            let ends = it.range.lower.iter().chain(&it.range.upper);
            it.values.iter().flatten().chain(ends).cloned().collect()
        })
        .collect();
    let sets = [sets.state, sets.input, sets.initial, sets.secret].into_iter().chain(sets.window);
    for id in graph.reachable(sets.map(|set| set.0).chain(problem.dynamics.iter().map(|it| it.0))) {
        if let Node::Compare(value, _) = graph.node(id)
            && let Some((variable, root, _)) = threshold(graph, *value)
        {
            all[variable].push(root);
        }
    }
    all
}

/// A short number within the bounds, and within `tolerance` times the range of `value`.
fn round(
    value: f64,
    domain: &Domain,
    marks: &[Rational],
    ends: Bounds,
    tolerance: f64,
) -> Rational {
    let ((lower, upper), scale) = (ends, domain.scale());
    let reach = if domain.is_finite() { 0.0 } else { tolerance * scale };
    let is_near = |at: f64| (lower..=upper).contains(&at) && (at - value).abs() <= ROUNDING * scale;
    let mark = marks.iter().find(|mark| is_near(mark.to_f64())).cloned();
    let is_pinned = reach < ROUNDING * scale || lower == upper;
    let allowed = (value - reach).max(lower)..=(value + reach).min(upper);
    let decimal =
        || roundings(value, value.abs() + scale).find(|it| allowed.contains(&it.to_f64()));
    let found = mark.clone().filter(|mark| is_pinned || mark.bits() <= SHORT_BITS).or_else(decimal);
    found.or(mark).or(Rational::from_f64(value)).unwrap_or_default()
}
