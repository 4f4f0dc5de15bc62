//! Where the secret is a mode that never changes, the two runs are of different systems. Only with the
//! mode's value put in can the decoy's step be solved for its inputs.

use opacert_model::{Cond, Expr, Graph, Relation};
use opacert_numeric::combinations;

use crate::algebra::{rewrite_all, rewrite_condition};
use crate::plant::{PlantPair, Side};

/// The most combinations of such modes' values that are listed, and the most that the decoy tries.
const MOST_COMBINATIONS: usize = 64;
const MOST_TRIED: usize = 4;

type Pins = Vec<(usize, Expr)>;

/// The plant for each combination that a decoy may start with, or else as it is.
pub fn pinned(mut plant: PlantPair) -> Vec<PlantPair> {
    let mut modes = plant.telling_states();
    modes.retain(|mode| plant.is_discrete(*mode) && plant.is_constant(*mode));
    let [own, decoys] = [(0, plant.secret.may_start), (plant.twin(0), plant.decoy.may_start)]
        .map(|(first, starts)| possible(&mut plant, &modes, first, starts));
    if let [pins] = &own[..] {
        pin(&mut plant.graph, &mut plant.secret, 0, pins);
        for window in &mut plant.window {
            *window = rewrite_condition(&mut plant.graph, *window, pins);
        }
    }
    plant.is_lopsided = true;
    if modes.is_empty() || plant.masks() || decoys.is_empty() {
        return vec![plant];
    }
    let with = |pins: &Pins| {
        let (mut plant, first) = (plant.clone(), plant.twin(0));
        let PlantPair { graph, decoy, .. } = &mut plant;
        pin(graph, decoy, first, pins);
        let mut parts = vec![decoy.on_its_side];
        for (mode, value) in pins {
            parts.push(graph.relate(decoy.state[mode - first], Relation::Equal, *value));
        }
        decoy.on_its_side = graph.all(parts);
        plant
    };
    decoys.iter().take(MOST_TRIED).map(with).collect()
}

/// The values that the set does not rule out on its face. `first` is the side's first variable.
fn possible(plant: &mut PlantPair, modes: &[usize], first: usize, set: Cond) -> Vec<Pins> {
    let PlantPair { graph, variables, .. } = plant;
    let choices = |mode: &usize| -> Pins {
        let values = variables[*mode].values.iter().flatten();
        values.map(|value| (first + mode, graph.constant(value.clone()))).collect()
    };
    let mut all = combinations(modes.iter().map(choices), MOST_COMBINATIONS).unwrap_or_default();
    all.retain(|pins| {
        let left = rewrite_condition(graph, set, pins);
        graph.as_truth(left) != Some(false)
    });
    all
}

fn pin(graph: &mut Graph, side: &mut Side, first: usize, pins: &Pins) {
    side.next = rewrite_all(graph, &side.next, pins);
    side.is_input = rewrite_condition(graph, side.is_input, pins);
    for (mode, _) in pins {
        side.next[mode - first] = side.state[mode - first];
    }
}
