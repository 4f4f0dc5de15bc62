//! What a witness shows, as figures for people. All are floats, and no verdict rests on them.

use fastrand::Rng;
use opacert_model::{Problem, Witness};
use opacert_plant::Trace;
use opacert_prover::Budget;

use crate::context::Context;
use crate::decoy::RunPair;
use crate::secret::Secret;
use crate::simplify::shortened;
use crate::system::System;
use crate::tuning::{GAIN, ROUNDING};
use crate::{explain_finite, explain_linear};

/// The secret run is exact up to rounding. The rest are estimates: a better decoy may exist unless
/// the system is linear or finite, so the true `nearest` may be smaller and the true `lost_at` later.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub secret: Trace,
    /// The step at which the run is secret and a decoy must not be.
    pub secret_step: usize,
    /// The decoy whose greatest distance is least. If every decoy leaves the state set, it is the
    /// best of those that last longest, and is shorter than the secret run.
    pub decoy: Option<Trace>,
    /// The decoy's distance at each of its steps, comparable with the problem's δ.
    pub distances: Vec<f64>,
    /// The greatest of them, or `None` if there is no decoy of the full length at any distance.
    pub nearest: Option<f64>,
    /// The first step up to which no decoy stays within δ, or `None` if one does to the end.
    pub lost_at: Option<usize>,
}

/// # Panics
/// If the witness does not have one entry per state and input of the problem.
pub fn explain(problem: &Problem, witness: &Witness) -> Explanation {
    let system = System::new(problem);
    let run = system.replay_witness(witness);
    let moment = witness.secret_moment(problem).min(run.steps());
    let (decoy, lost_at) = match explain_linear::nearest(problem, witness, &system) {
        Some((decoy, lost_at)) => (Some(decoy), lost_at),
        None => explain_finite::nearest(problem, witness, &system)
            .unwrap_or_else(|| by_search(problem, &system, &run, moment)),
    };
    let outputs = decoy.iter().flat_map(|decoy| decoy.outputs.iter().zip(&run.outputs));
    let shares = outputs.map(|(a, b)| system.distance(a, b));
    let zero = vec![0.0; problem.outputs.len()];
    let size = run.outputs.iter().map(|it| system.distance(it, &zero)).fold(0.0, f64::max);
    let distances: Vec<f64> =
        shares.map(|it| if it < ROUNDING * size { 0.0 } else { it * system.reach }).collect();
    let is_whole = distances.len() == run.states.len();
    let nearest = is_whole.then(|| distances.iter().copied().fold(0.0, f64::max));
    Explanation { secret: run, secret_step: moment, decoy, distances, nearest, lost_at }
}

/// The decoy, and the first step up to which there is none.
fn by_search(
    problem: &Problem,
    system: &System,
    run: &Trace,
    moment: usize,
) -> (Option<Trace>, Option<usize>) {
    let budget = Budget::unlimited();
    let cx = &mut Context { system, rng: &mut Rng::with_seed(0), budget: &budget };
    let best_for = |cx: &mut Context, steps| {
        RunPair::new(cx, Secret { run: run.prefix(steps), moment }, None, &[], 0.0)
    };
    let whole = best_for(cx, run.steps());

    let too_far = problem.delta.to_f64() / system.reach + GAIN;
    let is_lost = whole.nearest() >= too_far;
    let lost_at = is_lost.then(|| shortened(cx, &whole, &[], too_far).secret.run.steps());
    let lasting = if whole.nearest().is_finite() {
        Some(whole)
    } else {
        let walled_at = shortened(cx, &whole, &[], f64::INFINITY).secret.run.steps();
        (walled_at > moment).then(|| best_for(cx, walled_at - 1))
    };
    let decoy = lasting.filter(|pair| pair.nearest().is_finite()).map(|pair| pair.decoy.run);
    (decoy, lost_at)
}
