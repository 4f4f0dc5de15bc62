//! The reachable states and their steps, listed exactly.

use std::collections::BTreeSet;

use opacert_model::{Cond, Evaluation, Expr, Id, PRECISION, Rational};
use opacert_numeric::Sampler;
use opacert_numeric::decimal::recognise;
use rustc_hash::FxHashMap;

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
    pub outputs: Vec<f64>,
    pub starts_secret_run: bool,
    pub starts_decoy: bool,
    pub is_in_window: bool,
    pub is_secret: bool,
    pub is_non_secret: bool,
    /// For each input, the next state, if the input is available.
    pub next: Vec<Option<usize>>,
}

pub struct System {
    pub inputs: Vec<Values>,
    pub states: Vec<State>,
}

/// Every combination of the variables' values, if they all have a list and there are few.
fn combinations(
    plant: &PlantPair,
    variables: std::ops::Range<usize>,
    most: usize,
) -> Option<Vec<Values>> {
    plant.variables[variables].iter().try_fold(vec![Vec::new()], |all, variable| {
        let values = variable.values.as_ref().filter(|values| values.len() * all.len() <= most)?;
        Some(
            all.iter()
                .flat_map(|first| {
                    values.iter().map(move |value| [first, &[value.clone()][..]].concat())
                })
                .collect(),
        )
    })
}

/// The points of a set that seems to have only a few, in the given variables.
fn drawn(
    plant: &PlantPair,
    set: Cond,
    variables: std::ops::Range<usize>,
) -> Option<BTreeSet<Values>> {
    let (mut sampler, mut rng) =
        (Sampler::new(&plant.graph, &plant.variables, set), fastrand::Rng::with_seed(0));
    (0..DRAWS).try_fold(BTreeSet::new(), |mut points, _| {
        let point = sampler.sample(&mut rng, 0.0)?;
        let exact = variables
            .clone()
            .map(|variable| recognise(point[variable], 0.01 * NOISE * plant.width(variable)));
        points.insert(exact.collect::<Option<_>>()?);
        (points.len() <= MOST_DRAWN).then_some(points)
    })
}

/// Evaluates with both copies of the system at the same state.
struct Stepper<'a, 'b> {
    plant: &'a PlantPair,
    meter: &'a Meter<'b>,
}

impl Stepper<'_, '_> {
    fn at(&self, sets: &[Cond], values: &[Expr], state: &Values, input: &Values) -> Evaluation {
        self.meter.spend(self.plant.graph.size());
        let roots = sets.iter().map(|set| set.0).chain(values.iter().map(|value| value.0));
        let point = [&state[..], input, state].concat();
        Evaluation::at_point(&self.plant.graph, &roots.collect::<Vec<Id>>(), &point, PRECISION)
    }

    /// The next state if the input is available, or `None` if that is not known exactly.
    fn next(&self, state: &Values, input: &Values) -> Option<Option<Values>> {
        let secret = &self.plant.secret;
        let step = self.at(&[secret.is_input], &secret.next, state, input);
        if !step.truth(secret.is_input)? {
            return Some(None);
        }
        let exact = secret.next.iter().map(|next| step.value(*next)?.as_point().cloned());
        let next: Values = exact.collect::<Option<_>>()?;
        let stays = self.at(&[secret.is_state], &[], &next, input).truth(secret.is_state)?;
        Some(stays.then_some(next))
    }

    fn describe(&self, values: Values, input: &Values, next: Vec<Option<usize>>) -> Option<State> {
        let PlantPair { secret, decoy, window, .. } = self.plant;
        let sets =
            [secret.may_start, decoy.may_start, window[0], secret.on_its_side, decoy.on_its_side];
        let here = self.at(&sets, &secret.outputs, &values, input);
        let output = |output: &Expr| Some(here.value(*output)?.middle().to_f64());
        let outputs = secret.outputs.iter().map(output).collect::<Option<_>>()?;
        let [starts_secret_run, starts_decoy, is_in_window, is_secret, is_non_secret] =
            sets.map(|set| here.truth(set) == Some(true));
        Some(State {
            values,
            outputs,
            starts_secret_run,
            starts_decoy,
            is_in_window,
            is_secret,
            is_non_secret,
            next,
        })
    }

    /// The states at which a secret run or a decoy may start.
    fn starts(&self, input: &Values) -> Option<Vec<Values>> {
        let plant = self.plant;
        let sets = [plant.secret.may_start, plant.decoy.may_start];
        let mut found = combinations(plant, plant.states(), 8 * MOST_STATES).or_else(|| {
            let mut starts = drawn(plant, sets[0], plant.states())?;
            starts.extend(drawn(plant, sets[1], plant.decoy_states())?);
            Some(starts.into_iter().collect())
        })?;
        found.retain(|state| {
            let here = self.at(&sets, &[], state, input);
            sets.iter().any(|set| here.truth(*set) == Some(true))
        });
        Some(found)
    }
}

impl System {
    pub fn explore(plant: &PlantPair, meter: &Meter) -> Option<Self> {
        let stepper = Stepper { plant, meter };
        let inputs = combinations(plant, plant.inputs(), MOST_INPUTS)?;
        let mut found = stepper.starts(&inputs[0])?;
        let mut indices: FxHashMap<Values, usize> = found.iter().cloned().zip(0..).collect();
        let mut states = Vec::new();
        while let Some(values) = found.get(states.len()).cloned() {
            if found.len() > MOST_STATES || meter.is_up() {
                return None;
            }
            let mut next = Vec::new();
            for input in &inputs {
                next.push(stepper.next(&values, input)?.map(|state| {
                    *indices.entry(state).or_insert_with_key(|state| {
                        found.push(state.clone());
                        found.len() - 1
                    })
                }));
            }
            states.push(stepper.describe(values, &inputs[0], next)?);
        }
        Some(Self { inputs, states })
    }
}
