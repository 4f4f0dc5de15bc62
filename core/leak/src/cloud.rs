//! A beam search for decoys, for the choices that no slope leads to: modes, levels and relays.

use opacert_plant::Trace;
use rustc_hash::FxHashSet;

use crate::choices;
use crate::context::Context;
use crate::secret::Secret;
use crate::system::nearest_piece;

/// The decoys that are kept at each step, and the same where there are finitely many states.
const BEAM: usize = 32;
const FINITE_BEAM: usize = 512;
/// Two decoys are alike if they share a cell of a grid with this many along each range.
const CELLS: f64 = 4096.0;

#[derive(Default)]
struct Particle {
    state: Vec<f64>,
    /// The place of its last particle in the step before, and the input that led from there.
    parent: usize,
    input: Vec<f64>,
    breach: f64,
    /// The distance from the secret run now, and the greatest so far.
    distance: f64,
    worst: f64,
}

/// The start and the inputs of the best decoy found. Those within `allowance` are all kept alike,
/// since the nearest now need not be the one that lasts.
pub fn best_of_cloud(cx: &mut Context, secret: &Secret, allowance: f64) -> Trace {
    let (system, role) = (cx.system, &cx.system.decoy);
    let beam = if system.is_finite() { FINITE_BEAM } else { BEAM };
    let observe = |step: usize, mut particle: Particle| {
        let output = system.output(&particle.state, None).0;
        particle.distance = system.distance(&output, &secret.run.outputs[step]);
        particle.worst = particle.worst.max(particle.distance);
        if step == secret.moment {
            particle.breach += nearest_piece(&role.marks, &particle.state).1;
        }
        particle
    };
    let starts =
        choices::decoy_starts(cx, &secret.run.states[0], 4 * beam).into_iter().map(|state| {
            let breach = nearest_piece(&role.starts, &state).1 + role.stays.breach(&state);
            observe(0, Particle { state, breach, ..Particle::default() })
        });
    let mut layers = vec![select(cx, starts.collect(), beam, allowance)];
    for (step, copied) in secret.run.inputs.iter().enumerate() {
        let mut children = Vec::new();
        let width = if cx.is_stopped() { 1 } else { beam };
        for (parent, from) in layers[step].iter().enumerate().take(width) {
            for input in choices::inputs(cx, copied, &from.input, &system.observed) {
                let (state, breach) = system.advance(role, (&from.state, &input), None);
                let child =
                    Particle { state, parent, input, breach: from.breach + breach, ..*from };
                children.push(observe(step + 1, child));
            }
        }
        layers.push(select(cx, children, beam, allowance));
    }
    let (mut plan, mut place) = (Trace::default(), 0);
    for layer in layers.iter().rev() {
        plan.states.push(layer[place].state.clone());
        plan.inputs.push(layer[place].input.clone());
        place = layer[place].parent;
    }
    plan.inputs.pop();
    plan.states.reverse();
    plan.inputs.reverse();
    plan
}

/// The best few, the very best first, and then a random choice of those that are good enough,
/// or else of those that are allowed: the nearest may all be heading for a wall.
fn select(cx: &mut Context, mut all: Vec<Particle>, beam: usize, allowance: f64) -> Vec<Particle> {
    cx.system.charge(300 * all.len() as u64);
    let key = |particle: &Particle| [particle.breach, particle.worst, particle.distance];
    all.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
    let mut cells = FxHashSet::default();
    all.retain(|particle| cells.insert(cx.system.cell(&particle.state, CELLS)));
    let good = all.partition_point(|it| it.breach == 0.0 && it.worst <= allowance);
    let allowed = all.partition_point(|particle| particle.breach == 0.0);
    if good > beam {
        cx.rng.shuffle(&mut all[beam / 4..good]);
    } else if allowed > beam {
        cx.rng.shuffle(&mut all[good.max(beam / 2)..allowed]);
    }
    all.truncate(beam);
    all
}
