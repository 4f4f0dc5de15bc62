//! The run that the multipliers of the hardest start point to.
//!
//! Each hidden input and each copied coordinate of the start sits at the limit that raises their
//! weighted sum of outputs the most, so that no decoy can use it to catch up.

use std::collections::BTreeMap;

use opacert_model::{LinearSystem, Rational, Variable, Witness};

use crate::game::Solution;
use crate::policy::Reply;
use crate::response::Response;
use crate::sparse::{Sparse, dot, floats};
use crate::starts::Starts;
use crate::tuning::LEAD;

/// One for each piece of the non-secret starts, the nearest first.
pub fn witnesses(
    system: &LinearSystem,
    starts: &Starts,
    response: &Response,
    (piece, hardest): &(usize, Reply),
    longest: usize,
) -> Option<Vec<Witness>> {
    let secret = starts.secret[*piece][1].nearest(&floats(&hardest.secret), &hardest.secret)?;
    let seen = |samples| Reply::within(samples, secret.clone(), response, &starts.decoy);
    let (mut enough, allowed) =
        (response.steps.partition_point(|step| *step <= longest), response.observer.allowed);
    let lead = Some(seen(enough)?.distance() - allowed).filter(|lead| *lead > 0.0)?;
    let goal = allowed + if allowed > 0.0 { (LEAD.0 * lead).min(LEAD.1) } else { LEAD.1 * lead };
    let mut too_few = 0;
    while too_few + 1 < enough {
        // Doubling first, since a long prefix may have grown too large to see δ in.
        let samples = (2 * too_few + 1).min(usize::midpoint(too_few, enough));
        *if seen(samples)?.distance() >= goal { &mut enough } else { &mut too_few } = samples;
    }
    let run = |decoy: &Solution| {
        let multipliers =
            decoy.multipliers.iter().map(|(sample, it)| (response.steps[*sample], it));
        let (pull, inputs) = backward(system, &multipliers.collect(), response.steps[enough - 1]);
        let rest =
            starts.rest.iter().map(|state| dot(&floats(&starts.ties.direction(*state)), &pull));
        let rest = starts.common[1].farthest(&rest.collect::<Vec<_>>())?;
        let free = [&starts.involved[..], &starts.rest].concat();
        let start = starts.ties.point(&free, &[&secret[..], &rest].concat());
        Some(Witness { start, inputs, secret_step: None })
    };
    let mut decoys = seen(enough)?.decoys;
    decoys.sort_by(|a, b| a.lower.total_cmp(&b.lower));
    let mut runs: Vec<Witness> = decoys.iter().filter_map(run).collect();
    runs.dedup();
    Some(runs)
}

/// qₖ = Aᵀqₖ₊₁ + Cᵀλₖ. Returns q₀, and the inputs that make each qₖ₊₁ · B uₖ greatest.
fn backward(
    system: &LinearSystem,
    multipliers: &BTreeMap<usize, &Vec<f64>>,
    last: usize,
) -> (Vec<f64>, Vec<Vec<Rational>>) {
    let problem = system.problem;
    let (step, inputs, outputs) =
        (Sparse::of(&system.step), Sparse::of(&system.inputs), Sparse::of(&system.outputs));
    let (mut pull, mut chosen) = (vec![0.0; system.step.len() + 1], Vec::new());
    for at in (0..=last).rev() {
        if at < last {
            let gains = inputs.times(&pull).into_iter().zip(&problem.observed);
            let gains = gains.map(|(gain, is_seen)| if *is_seen { 0.0 } else { gain });
            chosen.push(problem.inputs.iter().zip(gains).map(extreme).collect());
        }
        pull = step.pulled(&pull);
        if let Some(weights) = multipliers.get(&at) {
            outputs.add_mixture(weights, &mut pull);
        }
    }
    chosen.reverse();
    (pull, chosen)
}

/// An input that does not matter stays in the middle, which keeps the run away from the walls.
fn extreme((input, gain): (&Variable, f64)) -> Rational {
    match (gain, &input.values) {
        (0.0, Some(values)) => values[values.len() / 2].clone(),
        (0.0, None) => input.interval().middle(),
        (..0.0, _) => input.interval().lower,
        _ => input.interval().upper,
    }
}
