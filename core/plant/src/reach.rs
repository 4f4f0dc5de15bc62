//! How far runs take the states. That is the scale of a state which has no bounds to give it one.

use fastrand::Rng;
use opacert_model::{Instance, Problem};
use opacert_numeric::{Sampler, Tape};

use crate::scale::extent;
use crate::sets::{decoy_starts, secret_starts};
use crate::tuning::{DIVERGES, REACH_OPERATIONS, REACH_RUNS, REACH_STEPS, WANTED_ON_FACE};

/// The chance per step of a change of input, for one run after another.
const RESTLESSNESS: [f64; 4] = [0.0, 0.0, 0.02, 0.2];

/// The least and the greatest value of each state in some runs, which slide along the bounds and
/// heed no other wall. They are reversed if no start was found.
pub fn reach(problem: &Problem) -> Vec<(f64, f64)> {
    let (graph, roots) = (&problem.graph, problem.dynamics.iter().map(|next| next.0));
    let nodes = graph.reachable(roots.clone()).into_iter();
    let size: usize = nodes.map(|id| 1 + graph.node(id).children().len()).sum();
    let steps = (REACH_OPERATIONS / (REACH_RUNS * size)).clamp(REACH_STEPS.0, REACH_STEPS.1);
    let steps = steps.min(problem.horizon.unwrap_or(steps));

    let mut it = Instance::new(problem);
    let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
    let allowed = it.is_input(&x, &u);
    let mut inputs = Sampler::new(&it.graph, &it.variables, allowed);
    let mut starts = [secret_starts(problem), decoy_starts(problem)];
    let ranges: Vec<_> = problem.states.iter().map(|state| state.range.to_f64()).collect();
    let (mut step, rng, mut seen) = (Tape::new(graph, roots), &mut Rng::with_seed(0), Vec::new());
    for index in 0..REACH_RUNS {
        let Some(start) = starts[index % 2].sample(rng, WANTED_ON_FACE) else { continue };
        let (mut run, mut input) = (vec![start], None);
        while run.len() <= steps {
            let state = &run[run.len() - 1];
            if input.is_none() || rng.f64() < RESTLESSNESS[index / 2 % RESTLESSNESS.len()] {
                let point = inputs.sample_with(rng, WANTED_ON_FACE, state);
                input = point.map(|mut point| point.split_off(state.len()));
            }
            let Some(input) = &input else { break };
            let next = step.run(&[&state[..], input].concat()).values().zip(&ranges);
            let next: Vec<f64> =
                next.map(|(value, (low, high))| value.clamp(*low, *high)).collect();
            if !next.iter().all(|value| value.is_finite()) {
                break;
            }
            run.push(next);
        }
        seen.extend(before_divergence(run));
    }
    (0..x.len()).map(|at| extent(seen.iter().map(|state| state[at]))).collect()
}

/// Of a run that grows exponentially, only the beginning says anything about scales.
fn before_divergence(mut run: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let size =
        |states: &[Vec<f64>]| states.iter().flatten().fold(0.0, |most, it| it.abs().max(most));
    let half = run.len().div_ceil(2);
    if size(&run) > DIVERGES * size(&run[..half]) {
        let first = (1..=run.len()).map(|count| size(&run[..count])).find(|size| *size > 0.0);
        let most = DIVERGES * first.unwrap_or(0.0);
        run.truncate(run.chunks(1).take_while(|state| size(state) <= most).count());
    }
    run
}
