//! What a decoy aims at: the secret run itself, a mix of it with a point of rest, or a shift of it.
//!
//! In a linear system each of these is again a run.

use opacert_lp::Affine;
use opacert_model::Rational;
use opacert_numeric::Tape;
use opacert_numeric::decimal::{near, significant};
use opacert_plant::extent;

use super::linear::{equilibrium, exact_rest};
use super::targets::{Target, nearest_point, secret_states};
use crate::system::{RunPool, System};

/// The shares of δ that a mix and a shift may use up.
const SPENT_ON_MIXES: [f64; 4] = [0.3, 0.55, 0.75, 0.92];
const SPENT_ON_SHIFTS: [f64; 4] = [0.5, -0.5, 0.9, -0.9];
const MOST_SHIFTED_STATES: usize = 2;

/// Each of the decoy's states and inputs aims at `share` of the secret run's, plus its offset.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub share: Rational,
    pub offsets: Vec<Rational>,
    /// The point of rest at which feedback is designed.
    pub anchor: Vec<f64>,
}

impl Reference {
    pub fn is_copy(&self) -> bool {
        self.share == Rational::ONE && self.offsets.iter().all(Rational::is_zero)
    }

    /// A state or input that can be neither mixed nor shifted is copied.
    pub fn aim(&self, system: &System, index: usize) -> Affine {
        let input = index.checked_sub(system.layout.states);
        if system.discrete[index] || input.is_some_and(|input| system.problem.observed[input]) {
            return Affine::term(index);
        }
        let mut aim = Affine::constant(self.offsets[index].clone());
        aim.add(&self.share, &Affine::term(index));
        aim
    }
}

/// The copy comes first.
pub fn references(system: &System, pool: &RunPool, target: &Target) -> Vec<Reference> {
    let rows = || pool.runs.iter().flat_map(|run| &run.points);
    let mut observer = Tape::new(&system.graph, system.outputs.iter().map(|output| output.0));
    let mut outputs = |state: &[f64]| observer.run(state).values().collect::<Vec<f64>>();
    let seen: Vec<Vec<f64>> = rows().map(|row| outputs(row)).collect();
    let spans = |count: usize, rows: &[&Vec<f64>]| -> Vec<(f64, f64)> {
        (0..count).map(|index| extent(rows.iter().map(|row| row[index]))).collect()
    };
    let seen = spans(system.outputs.len(), &seen.iter().collect::<Vec<_>>());
    let reached = spans(system.layout.states, &rows().collect::<Vec<_>>());

    let amid: Vec<f64> = reached.iter().map(|(low, high)| low.midpoint(*high)).collect();
    let inputs: Vec<f64> = system.layout.input_range().map(|input| system.centre(input)).collect();
    let rest = |goal: Vec<f64>| equilibrium(system, &[goal, inputs.clone()].concat());
    let in_target = (0..amid.len()).map(|state| target[0].axes[state].hull().middle().to_f64());
    let anchors = [nearest_point(&target[0], &amid), in_target.collect(), amid.clone()].map(&rest);
    let centre = floats(&anchors[2]);
    let unscaled = |offsets| Reference { share: Rational::ONE, offsets, anchor: centre.clone() };

    let mut all = vec![unscaled(vec![Rational::ZERO; centre.len()])];
    for anchor in &anchors {
        let ends = outputs(&floats(anchor)).into_iter().zip(&seen);
        let widest = in_deltas(system, ends.map(|(at, (low, high))| (high - at).max(at - low)));
        all.extend(
            SPENT_ON_MIXES.map(|spent| mix(anchor, significant((spent / widest).min(1.0), 2))),
        );
    }
    for state in secret_states(system).into_iter().take(MOST_SHIFTED_STATES) {
        let [below, above] = [-0.5, 0.5].map(|side| {
            let mut goal = amid.clone();
            goal[state] += side * system.leeway[state];
            target[0].follow(&system.graph, state, &mut goal);
            floats(&rest(goal))
        });
        let way: Vec<f64> = above.iter().zip(&below).map(|(a, b)| a - b).collect();
        let travelled = (way[state] / system.leeway[state]).abs();
        if travelled > 0.05 {
            let gaps = outputs(&above).into_iter().zip(outputs(&below)).map(|(a, b)| (a - b).abs());
            let cost = in_deltas(system, gaps).max(travelled);
            all.extend(SPENT_ON_SHIFTS.map(|spent| unscaled(shift(system, &way, spent / cost))));
        }
    }
    let is_new = |(index, reference): &(usize, &Reference)| {
        *index == 0 || !(reference.is_copy() || all[..*index].contains(reference))
    };
    all.iter().enumerate().filter(is_new).map(|(_, reference)| reference.clone()).collect()
}

fn mix(anchor: &[Rational], weight: Rational) -> Reference {
    let offsets = anchor.iter().map(|value| value * &weight).collect();
    Reference { share: Rational::ONE - weight, offsets, anchor: floats(anchor) }
}

fn shift(system: &System, way: &[f64], factor: f64) -> Vec<Rational> {
    let offsets = way.iter().zip(&system.leeway).map(|(step, unit)| near(factor * step, *unit));
    exact_rest(system, offsets.collect(), &Rational::ZERO)
}

/// The largest of the outputs' gaps, each as a share of its precision.
fn in_deltas(system: &System, gaps: impl Iterator<Item = f64>) -> f64 {
    let shares =
        gaps.enumerate().map(|(index, gap)| gap / system.problem.precision_of(index).to_f64());
    shares.fold(0.0, f64::max)
}

fn floats(values: &[Rational]) -> Vec<f64> {
    values.iter().map(Rational::to_f64).collect()
}
