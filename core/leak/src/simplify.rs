//! Makes a run that seems to leak shorter and plainer, which helps the prover and the reader.

use opacert_plant::Trace;

use crate::context::Context;
use crate::decoy::RunPair;
use crate::episode::{Episode, Standing};
use crate::secret::Secret;

/// The work that goes into finding a shorter run, counted anew after each success, and the most
/// episodes in that time.
const PATIENCE: u64 = 30_000_000;
const MOST_EPISODES: usize = 40;

/// The shortest beginning of the run that keeps its decoys at least `target` away.
pub fn shortened(cx: &mut Context, pair: &RunPair, known: &[Trace], target: f64) -> RunPair {
    let Secret { run, moment } = &pair.secret;
    let (mut shortest, mut fewest) = (pair.clone(), *moment);
    while fewest < shortest.secret.run.steps() && !cx.is_stopped() {
        let steps = fewest.midpoint(shortest.secret.run.steps() - 1);
        let secret = Secret { run: run.prefix(steps), moment: *moment };
        let trial = RunPair::new(cx, secret, Some(&pair.decoy.run), known, target);
        if trial.nearest() >= target {
            shortest = trial;
        } else {
            fewest = steps + 1;
        }
    }
    shortest
}

/// The shortest run that a brief search finds to keep its decoys at least `standing.delta` away.
pub fn compressed(cx: &mut Context, pair: &RunPair, standing: &Standing) -> RunPair {
    let (system, target) = (cx.system, standing.delta);
    let mut shortest = shortened(cx, pair, standing.known, target);
    while let Some(later) = begun_later(cx, &shortest, target) {
        shortest = shortened(cx, &later, standing.known, target);
    }
    let (mut since, mut episodes) = (system.work(), 0);
    while system.work() - since < PATIENCE && episodes < MOST_EPISODES && !cx.is_stopped() {
        let Some(most) = shortest.secret.run.steps().checked_sub(1) else { break };
        let steps = if cx.rng.bool() { most } else { cx.rng.usize(most / 2..=most) };
        episodes += 1;
        let Some(mut episode) = Episode::open(cx, steps, Some(&shortest), standing) else {
            continue;
        };
        while episode.climb(cx, standing) {}
        if episode.best.nearest() >= target {
            shortest = shortened(cx, &episode.best, standing.known, target);
            (since, episodes) = (system.work(), 0);
        }
    }
    shortest
}

/// The run without its first steps, if a later state is a start too and serves as well.
fn begun_later(cx: &mut Context, pair: &RunPair, target: f64) -> Option<RunPair> {
    let Secret { run, moment } = &pair.secret;
    let skips = std::iter::successors(Some(run.steps()), |skip| Some(skip / 2));
    skips.take_while(|skip| *skip > 0).find_map(|skip| {
        let (states, inputs) = (run.states[skip..].to_vec(), run.inputs[skip..].to_vec());
        let plan = Trace { states, inputs, outputs: Vec::new() };
        let secret = Secret::within(cx.system, &plan, moment.saturating_sub(skip))?;
        let later = RunPair::new(cx, secret, None, &[], target);
        Some(later).filter(|later| later.nearest() >= target && !cx.is_stopped())
    })
}

/// The run with as many of its inputs held constant as keeps its decoys `target` away.
pub fn steadied(cx: &mut Context, mut pair: RunPair, target: f64) -> RunPair {
    for (index, (domain, bounds)) in cx.system.input_domains().enumerate() {
        let values: Vec<f64> = pair.secret.run.inputs.iter().map(|input| input[index]).collect();
        if values.iter().all(|value| *value == values[0]) {
            continue;
        }
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let steady = [0.0, values[0], mean].into_iter().find_map(|value| {
            let mut plan = pair.secret.run.clone();
            plan.inputs.iter_mut().for_each(|input| input[index] = domain.nearest(value, bounds));
            pair.changed_to(cx, &plan, target)
        });
        pair = steady.unwrap_or(pair);
    }
    pair
}
