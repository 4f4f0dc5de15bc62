//! The reachable states and their steps, listed exactly.

use std::collections::BTreeSet;
use std::ops::Range;

use opacert_model::{ClosedLoop, Cond, Evaluation, Id, PRECISION, Rational, Stage};
use opacert_numeric::decimal::recognise;
use opacert_numeric::{Sampler, Tape, combinations, conjuncts};
use rustc_hash::FxHashMap;

use crate::algebra::rewrite_all;
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::tuning::NOISE;

const MOST_STATES: usize = 1024;
const MOST_INPUTS: usize = 32;
/// Starts whose values are not listed count as finitely many if so many draws find so few.
const DRAWS: usize = 400;
const MOST_DRAWN: usize = 24;

type Values = Vec<Rational>;

pub struct State {
    pub values: Values,
    pub starts_secret_run: bool,
    pub starts_decoy: bool,
    pub is_in_window: bool,
    /// Each available input, with the next state.
    pub moves: Vec<(usize, usize)>,
}

pub struct System {
    pub inputs: Vec<Values>,
    pub states: Vec<State>,
    /// For each state of a secret run and each of a decoy, whether the pair may be related.
    pub is_safe: Vec<Vec<bool>>,
}

/// Every combination of the variables' values, if they all have a list and there are few.
fn listed(plant: &PlantPair, variables: Range<usize>, most: usize) -> Option<Vec<Values>> {
    let lists =
        plant.variables[variables].iter().map(|it| it.values.as_deref().unwrap_or_default());
    combinations(lists, most)
}

/// The points of sets that seem to have only a few: one of states, and one of the decoy's states.
fn drawn(plant: &PlantPair, system: &ClosedLoop, sets: [Cond; 2]) -> Option<Vec<Values>> {
    let mut all = BTreeSet::new();
    for (set, variables) in sets.into_iter().zip([plant.states(), plant.decoy_states()]) {
        let mut sampler = Sampler::new(&system.graph, &plant.variables, set);
        let (mut rng, mut points) = (fastrand::Rng::with_seed(0), BTreeSet::new());
        for _ in 0..DRAWS {
            let point = sampler.sample(&mut rng, 0.0).filter(|_| points.len() <= MOST_DRAWN)?;
            let exact = |at: usize| recognise(point[at], 0.01 * NOISE * plant.width(at));
            points.insert(variables.clone().map(exact).collect::<Option<Values>>()?);
        }
        all.extend(points);
    }
    Some(all.into_iter().collect())
}

impl System {
    /// `None` if it is not finite and small, or if a step is not known exactly.
    pub fn explore(plant: &PlantPair, meter: &Meter) -> Option<Self> {
        let inputs = listed(plant, plant.inputs(), MOST_INPUTS)?;
        // With the decoy left open, its conditions say what any run may do.
        let mut system = ClosedLoop::open(&plant.problem);
        let [may_start, safe, may_step] =
            [Stage::Start, Stage::Now, Stage::Step].map(|stage| system.is_safe(stage));
        let next = rewrite_all(&mut system.graph, &system.pairs[Stage::Step as usize].decoy, &[]);
        let sets = [system.domains[0], may_start, system.domains[1]];
        let at = |roots: &[Id], [secret, input, decoy]: [&[Rational]; 3]| {
            meter.spend(plant.graph.size());
            Evaluation::at_point(&system.graph, roots, &[secret, input, decoy].concat(), PRECISION)
        };
        let memberships = |state: &Values| {
            let here = at(&sets.map(|set| set.0), [state, &inputs[0], state]);
            sets.map(|set| here.truth(set) == Some(true))
        };

        let mut found = listed(plant, plant.states(), 8 * MOST_STATES)
            .or_else(|| drawn(plant, &system, [sets[0], sets[1]]))?;
        found.retain(|state| memberships(state)[..2].contains(&true));
        let mut indices: FxHashMap<Values, usize> = found.iter().cloned().zip(0..).collect();
        let roots: Vec<Id> = next.iter().map(|value| value.0).chain([may_step.0]).collect();
        let mut states = Vec::new();
        while let Some(values) = found.get(states.len()).cloned() {
            if found.len() > MOST_STATES || meter.is_up() {
                return None;
            }
            let mut moves = Vec::new();
            for (index, input) in inputs.iter().enumerate() {
                let step = at(&roots, [&values, input, &values]);
                if step.truth(may_step)? {
                    let exact = next.iter().map(|value| step.value(*value)?.as_point().cloned());
                    let known = indices.entry(exact.collect::<Option<_>>()?);
                    let state = known.or_insert_with_key(|new| {
                        found.push(new.clone());
                        found.len() - 1
                    });
                    moves.push((index, *state));
                }
            }
            let [starts_secret_run, starts_decoy, is_in_window] = memberships(&values);
            states.push(State { values, starts_secret_run, starts_decoy, is_in_window, moves });
        }

        // There are many pairs, so floats decide unless a margin is only rounding.
        let parts = conjuncts(&system.graph, safe);
        let mut tape = Tape::new(&system.graph, parts.iter().map(|part| part.0));
        let floats: Vec<_> = found.iter().map(|state| opacert_plant::floats(state)).collect();
        let mut point = vec![0.0; plant.step()];
        let mut passes = |secret: usize, decoy: usize| {
            point[plant.states()].copy_from_slice(&floats[secret]);
            point[plant.decoy_states()].copy_from_slice(&floats[decoy]);
            if tape.run(&point).values().any(|margin| margin != 0.0 && margin.abs() < NOISE) {
                let exact = at(&[safe.0], [&found[secret], &inputs[0], &found[decoy]]);
                return exact.truth(safe) != Some(false);
            }
            (0..parts.len()).all(|part| tape.holds(part))
        };
        let all = || 0..states.len();
        let row =
            |own: usize| all().map(|it| states[own].is_in_window && passes(own, it)).collect();
        Some(Self { is_safe: all().map(row).collect(), inputs, states })
    }
}
