//! Decoys that follow a secret run as best they can, and the walls that stop them.

use opacert_model::Instance;
use opacert_numeric::{Sampler, Tape};
use opacert_plant::Run;

use super::simulation::{CLEARLY, ON_FACE, Simulation};
use super::wall::Wall;

const MOST_DECOYS: usize = 60;
/// The inputs tried at each step, the secret run's own among them.
const TRIES: usize = 12;

/// Tries about `work` steps.
pub fn survey(simulation: &mut Simulation, runs: &[Run], work: usize) {
    let (mut it, states) = (Instance::new(simulation.problem), &simulation.problem.states);
    let (x, decoy) = (it.declare(states, ""), it.declare(states, "_hat"));
    let (allowed, close) = (it.is_decoy_start(&decoy), it.outputs_close(&x, &decoy));
    let start = it.graph.all(vec![allowed, close]);
    let mut starts = Sampler::new(&it.graph, &it.variables, start);
    let [mut is_start, mut close] = [start, close].map(|set| Tape::new(&it.graph, [set.0]));
    let (end, mut failed_starts) = (simulation.plant.work() + work, 0);
    for run in runs.iter().cycle().take(MOST_DECOYS) {
        if simulation.plant.work() >= end || failed_starts > runs.len() {
            break;
        }
        let secret = &run.points[0][..states.len()];
        let Some(mut pair) = starts.sample_with(&mut simulation.rng, ON_FACE, secret) else {
            failed_starts += 1;
            continue;
        };
        // The decoy's start agrees with the secret one wherever it can.
        for (place, value) in (secret.len()..).zip(secret) {
            let drawn = std::mem::replace(&mut pair[place], *value);
            if !is_start.run(&pair).holds(0) {
                pair[place] = drawn;
            }
        }
        let walls = follow(simulation, &mut close, run, pair.split_off(secret.len()));
        simulation.walls.stop_decoys.extend(walls);
    }
}

/// The walls that stop this decoy: none if it lasts, or simply falls too far behind.
fn follow(
    simulation: &mut Simulation,
    close: &mut Tape,
    run: &Run,
    mut decoy: Vec<f64>,
) -> Vec<Wall> {
    let (observed, states) = (&simulation.problem.observed, simulation.problem.states.len());
    for (secret, secret_next) in run.points.iter().zip(&run.points[1..]) {
        let mut options = Vec::new();
        for attempt in 0..if observed.contains(&false) { TRIES } else { 1 } {
            let Simulation { plant, rng, .. } = simulation;
            let mut point = [&decoy[..states], &secret[states..]].concat();
            if let Some(drawn) =
                (attempt > 0).then(|| plant.with_input(&decoy, ON_FACE, rng)).flatten()
            {
                let hidden = plant.inputs().filter(|input| !observed[input - states]);
                hidden.for_each(|input| point[input] = drawn[input]);
            }
            let Some(next) = plant.successor_past_walls(&point) else { continue };
            let margin = close.run(&[&secret_next[..states], &next].concat()).value(0);
            options.push((margin, simulation.crossed(&next, false), next));
        }
        let cornered = options.iter().all(|(_, crossed, _)| !crossed.is_empty());
        options.retain(|(margin, ..)| cornered || *margin >= -CLEARLY);
        let best =
            options.into_iter().min_by(|a, b| a.1.len().cmp(&b.1.len()).then(b.0.total_cmp(&a.0)));
        match best {
            Some((_, crossed, next)) if crossed.is_empty() => decoy = next,
            lost => return lost.map(|(_, crossed, _)| crossed).unwrap_or_default(),
        }
    }
    Vec::new()
}
