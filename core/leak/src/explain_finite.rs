//! The nearest decoy in a finite system, by dynamic programming over its states.

use std::collections::{BTreeMap, HashMap};

use opacert_model::{FiniteSystem, Problem, Witness};
use opacert_plant::{Trace, distance, exact_values};

use crate::system::System;

/// About two seconds'.
const WORK: usize = 50_000_000;

/// For each state that a decoy can be at, the least that its greatest distance so far can be.
type Layer = BTreeMap<usize, f64>;

/// The decoy, and the first step up to which there is none. `None` unless the system is finite and
/// the witness a secret run.
pub fn nearest(
    problem: &Problem,
    witness: &Witness,
    system: &System,
) -> Option<(Option<Trace>, Option<usize>)> {
    let mut finite = FiniteSystem::of(problem).ok().filter(|_| problem.has_only_modes())?;
    finite.work_left = WORK;
    let ((states, seen), moment) =
        (finite.secret_run(witness).ok()?, witness.secret_moment(problem));
    let formulas: Vec<_> = problem.outputs.iter().map(|it| it.value).collect();
    let mut outputs = HashMap::new();
    let mut output = |finite: &FiniteSystem, state: usize| {
        let state = finite.state(state);
        let exact = || exact_values(&problem.graph, &formulas, &state.point);
        outputs.entry(state.output).or_insert_with(exact).clone()
    };

    let mut layers: Vec<Layer> = Vec::new();
    for (step, &state) in states.iter().enumerate() {
        let mut layer = match layers.last() {
            Some(before) => followed(&mut finite, before, seen[step - 1])?,
            None => finite.starts().ok()?.into_iter().map(|start| (start, 0.0)).collect(),
        };
        layer.retain(|decoy, _| step != moment || finite.state(*decoy).is_non_secret);
        let own = output(&finite, state)?;
        for (decoy, worst) in &mut layer {
            let gaps = own.iter().zip(output(&finite, *decoy)?).map(|(a, b)| (a - b).to_f64());
            *worst = worst.max(distance(problem, gaps));
        }
        layers.push(layer);
    }
    let allowed = problem.delta.to_f64() * (1.0 + 4.0 * f64::EPSILON);
    let lost_at =
        (moment..layers.len()).find(|step| layers[*step].values().all(|it| *it > allowed));
    layers.retain(|layer| !layer.is_empty());
    if layers.len() <= moment {
        return Some((None, lost_at));
    }
    let (mut decoy, mut inputs) = (best_first(&layers.pop()?)[0], Vec::new());
    for (layer, seen) in layers.iter().zip(seen).rev() {
        let (earlier, input) = finite.predecessor(&best_first(layer), seen, decoy).ok()?;
        decoy = earlier;
        inputs.push(input);
    }
    inputs.reverse();
    let decoy = Witness { start: finite.state(decoy).point.clone(), inputs, secret_step: None };
    Some((Some(system.replay_witness(&decoy)), lost_at))
}

fn followed(finite: &mut FiniteSystem, before: &Layer, seen: usize) -> Option<Layer> {
    let mut layer = Layer::new();
    for (&decoy, &worst) in before {
        for next in finite.successors(&[decoy]).ok()?.remove(&seen).unwrap_or_default() {
            layer.entry(next).and_modify(|it| *it = it.min(worst)).or_insert(worst);
        }
    }
    Some(layer)
}

fn best_first(layer: &Layer) -> Vec<usize> {
    let mut states: Vec<usize> = layer.keys().copied().collect();
    states.sort_by(|a, b| layer[a].total_cmp(&layer[b]));
    states
}
