//! Where the decoy may start: one piece of its set, or whichever piece is nearest.

use fastrand::Rng;
use opacert_model::{Interval, Notion};
use opacert_numeric::decimal::near;
use opacert_numeric::{Sampler, Tape};

use crate::numbers::greatest;
use crate::system::{Axis, Piece, RunPool, System};

const MOST_SINGLE_PIECES: usize = 3;
const MOST_LANDMARKS: usize = 6;

/// The decoy starts in the nearest of these.
pub type Target = Vec<Piece>;

/// The states that the secret speaks of.
pub fn secret_states(system: &System) -> Vec<usize> {
    system.graph.variables_in([system.exact.public.0, system.exact.non_secret.0])
}

/// Those without a jump come first, the nearest of them first.
pub fn targets(system: &mut System, pool: &RunPool, rng: &mut Rng) -> Vec<Target> {
    let sets = system.exact;
    let hidden = system.graph.all(vec![sets.decoy_start, sets.non_secret]);
    let regions = system.whole.pieces(&mut system.graph, hidden, &system.insets);
    let secret = secret_states(system);
    let mut singles: Vec<Piece> = regions.iter().flat_map(|region| region.split(&secret)).collect();
    let jumps = singles.len() != 1 && !regions.is_empty();
    let remoteness = |region: &Piece| {
        let gaps = pool.starts.iter().map(|start| gap(system, region, start));
        gaps.fold(0.0, f64::max)
    };
    singles.sort_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
    let singles = singles.into_iter().take(MOST_SINGLE_PIECES).map(|region| vec![region]);
    let mut targets: Vec<Target> = singles.collect();
    let curved = regions.first().map_or(Vec::new(), |first| landmarks(system, pool, first, rng));
    targets.extend(jumps.then_some(regions));
    if curved.len() > 1 {
        targets.push(curved[..1].to_vec());
    }
    targets.push(curved);
    if system.problem.notion != Notion::InitialState {
        targets.push(system.whole.pieces(&mut system.graph, sets.decoy_start, &system.insets));
    }
    targets.retain(|target| !target.is_empty());
    targets
}

/// The point of a region's box that is nearest to a state.
pub fn nearest_point(region: &Piece, state: &[f64]) -> Vec<f64> {
    let clamp = |(value, axis): (&f64, &Axis)| {
        value.clamp(axis.hull().lower.to_f64(), axis.hull().upper.to_f64())
    };
    state.iter().zip(&region.axes).map(clamp).collect()
}

fn gap(system: &System, region: &Piece, state: &[f64]) -> f64 {
    distance(system, 0..state.len(), &nearest_point(region, state), state)
}

fn distance(system: &System, states: impl Iterator<Item = usize>, a: &[f64], b: &[f64]) -> f64 {
    states.map(|state| (a[state] - b[state]).abs() / system.leeway[state]).sum()
}

/// No clamp leads into a curved set, so its curved states are pinned to a few of its points: each
/// is the nearest to the secret start that the earlier ones serve worst.
fn landmarks(system: &System, pool: &RunPool, region: &Piece, rng: &mut Rng) -> Target {
    let curved = region.coupled.iter().filter(|coupling| !coupling.is_solvable());
    let pinned: Vec<usize> = curved.flat_map(|coupling| coupling.variables.clone()).collect();
    if pinned.is_empty() {
        return Vec::new();
    }
    let (set, starts) = (system.measured.decoy_start, &pool.starts);
    let mut sampler = Sampler::new(&system.graph, &system.problem.states, set);
    let mut is_allowed = Tape::new(&system.graph, [set.0]);
    let round = |point: Vec<f64>| -> Vec<f64> {
        let rounded = point.iter().zip(&system.leeway).map(|(value, scale)| near(*value, *scale));
        rounded.map(|value| value.to_f64()).collect()
    };
    let points = (0..1024).filter_map(|_| sampler.sample(rng, 0.1)).map(round);
    let points: Vec<Vec<f64>> = points.filter(|point| is_allowed.run(point).holds(0)).collect();
    let between = |a: &[f64], b: &[f64]| distance(system, pinned.iter().copied(), a, b);
    let worst_gap = |point: &Vec<f64>| starts.iter().map(|s| between(s, point)).fold(0.0, f64::max);
    let Some((first, _)) = greatest(points.iter().map(|point| -worst_gap(point))) else {
        return Vec::new();
    };
    let mut chosen = vec![first];
    while chosen.len() < MOST_LANDMARKS {
        let served = |start: &Vec<f64>| {
            chosen.iter().map(|index| between(start, &points[*index])).fold(f64::MAX, f64::min)
        };
        let worst = &starts[greatest(starts.iter().map(served)).unwrap_or_default().0];
        match greatest(points.iter().map(|point| -between(worst, point))) {
            Some((nearest, _)) if !chosen.contains(&nearest) => chosen.push(nearest),
            _ => break,
        }
    }
    let pin = |index: usize| {
        let mut region = region.clone();
        for &state in &pinned {
            let value = near(points[index][state], system.leeway[state]);
            region.axes[state] = Axis(vec![Interval::point(value)]);
        }
        region
    };
    chosen.into_iter().map(pin).collect()
}
