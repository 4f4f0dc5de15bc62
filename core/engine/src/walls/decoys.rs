//! Decoys that follow a secret run as best they can, and the walls that stop them.

use opacert_model::Instance;
use opacert_numeric::{Sampler, Tape};
use opacert_plant::Run;

use super::simulation::{CLEARLY, ON_FACE, Simulation};
use super::wall::{Wall, Walls};

const MOST_DECOYS: usize = 60;
/// The inputs tried at each step, the secret run's own among them.
const TRIES: usize = 12;

/// Tapes and samplers over a secret run's state and then a decoy's.
struct Pairs {
    starts: Sampler,
    /// That the decoy may start there, within δ.
    is_start: Tape,
    close: Tape,
}

pub fn survey(simulation: &mut Simulation, runs: &[Run], walls: &mut Walls) {
    let mut it = Instance::new(simulation.problem);
    let x = it.declare(&simulation.problem.states, "");
    let decoy = it.declare(&simulation.problem.states, "_hat");
    let (allowed, close) = (it.is_decoy_start(&decoy), it.outputs_close(&x, &decoy));
    let start = it.graph.all(vec![allowed, close]);
    let mut pairs = Pairs {
        starts: Sampler::new(&it.graph, &it.variables, start),
        is_start: Tape::new(&it.graph, [start.0]),
        close: Tape::new(&it.graph, [close.0]),
    };
    simulation.refuel();
    let mut failed_starts = 0;
    for run in runs.iter().cycle().take(MOST_DECOYS) {
        match pairs.start(simulation, &run.points[0][simulation.plant.states()]) {
            Some(start) => walls.stop_decoys.extend(pairs.follow(simulation, run, start)),
            None => failed_starts += 1,
        }
        if simulation.fuel == 0 || failed_starts > runs.len() {
            break;
        }
    }
}

impl Pairs {
    /// A decoy's start that agrees with the secret one wherever it can.
    fn start(&mut self, simulation: &mut Simulation, secret: &[f64]) -> Option<Vec<f64>> {
        let mut pair = self.starts.sample_with(&mut simulation.rng, ON_FACE, secret)?;
        for (index, value) in secret.iter().enumerate() {
            let place = secret.len() + index;
            let drawn = std::mem::replace(&mut pair[place], *value);
            if !self.is_start.run(&pair).holds(0) {
                pair[place] = drawn;
            }
        }
        Some(pair.split_off(secret.len()))
    }

    /// The walls that stop this decoy: none if it lasts, or simply falls too far behind.
    fn follow(&mut self, simulation: &mut Simulation, run: &Run, mut decoy: Vec<f64>) -> Vec<Wall> {
        let (observed, states) = (&simulation.problem.observed, simulation.problem.states.len());
        for (secret, secret_next) in run.points.iter().zip(&run.points[1..]) {
            let mut options = Vec::new();
            for attempt in 0..if observed.contains(&false) { TRIES } else { 1 } {
                let mut point = [&decoy[..states], &secret[states..]].concat();
                if let Some(drawn) = (attempt > 0).then(|| simulation.with_input(&decoy)).flatten()
                {
                    let hidden = (states..point.len()).filter(|input| !observed[input - states]);
                    hidden.for_each(|input| point[input] = drawn[input]);
                }
                let Some(mut next) = simulation.step(&point) else { continue };
                let margin = self.close.run(&[&secret_next[..states], &next].concat()).value(0);
                options.push((margin, simulation.crossed(&mut next, false), next));
            }
            let cornered = options.iter().all(|(_, crossed, _)| !crossed.is_empty());
            options.retain(|(margin, ..)| cornered || *margin >= -CLEARLY);
            let best = options.into_iter().min_by(|(a, a_crossed, _), (b, b_crossed, _)| {
                a_crossed.len().cmp(&b_crossed.len()).then(b.total_cmp(a))
            });
            match best {
                Some((_, crossed, next)) if crossed.is_empty() => decoy = next,
                lost => return lost.map(|(_, crossed, _)| crossed).unwrap_or_default(),
            }
        }
        Vec::new()
    }
}
