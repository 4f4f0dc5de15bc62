//! The error of one step where a witness and its decoys go, which may be further than any random run.

use opacert_abi::Approximation;
use opacert_leak::Explanation;
use opacert_model::{Instance, Problem, Witness};
use opacert_plant::Trace;

use super::accuracy::{dynamics, raise};
use super::crossing::Crossings;
use super::measure::sampler;
use super::retrial::Retrial;
use super::runs::{Runs, drawn};
use crate::effort;

/// From the first to the second of so many random decoys are followed, in about so many operations.
const DECOYS: (usize, usize) = (3, 32);
const OPERATIONS: usize = 20_000_000;

pub struct ErrorsAlong {
    /// For each state.
    pub each: Vec<f64>,
    /// Whether some decoy ends at a wall that may really hold.
    pub may_end_a_decoy: bool,
}

impl ErrorsAlong {
    /// For a proof that bears these errors. With a wall that holds there is often none to find.
    pub fn effort(&self, usual: Option<f64>) -> Option<f64> {
        let most = self.may_end_a_decoy.then_some(effort::AT_A_DOUBTFUL_WALL);
        usual.into_iter().chain(most).reduce(f64::min)
    }
}

impl Retrial<'_> {
    pub fn errors_along(&self, witness: &Witness, explanation: &Explanation) -> ErrorsAlong {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let mut points = Vec::new();
        for trace in [&explanation.secret].into_iter().chain(&explanation.decoy) {
            points
                .extend(trace.states.iter().zip(&trace.inputs).map(|(x, u)| [&x[..], u].concat()));
        }
        let (mut each, mut may_end_a_decoy) = (self.step.each.clone(), false);
        if self.kind == Approximation::Truncation {
            let mut crossings = Crossings::new(model, reference);
            let random = last_of_random_decoys(model, witness.inputs.len());
            let ends = [last_of_close_decoys(model, witness, explanation), random].concat();
            for errors in ends.iter().filter_map(|point| crossings.doubtful(point)) {
                raise(&mut each, errors);
                may_end_a_decoy = true;
            }
            points.extend(ends);
        }
        let [mut coarse, mut fine] = [model, reference].map(dynamics);
        for point in &points {
            let steps = coarse.run(point).values().zip(fine.run(point).values());
            raise(&mut each, steps.map(|(a, b)| a - b));
        }
        ErrorsAlong { each, may_end_a_decoy }
    }
}

/// The state and input of the last step, and of the next, of the closest decoy and of the one that
/// keeps within δ for longest.
fn last_of_close_decoys(
    model: &Problem,
    witness: &Witness,
    explanation: &Explanation,
) -> Vec<Vec<f64>> {
    let longest = explanation.lost_at.filter(|it| *it > explanation.secret_step).and_then(|lost| {
        let briefer = Witness { inputs: witness.inputs[..lost - 1].to_vec(), ..witness.clone() };
        opacert_leak::explain(model, &briefer).decoy
    });
    let mut points = Vec::new();
    for Trace { states, inputs, .. } in explanation.decoy.iter().chain(&longest) {
        let inputs = inputs.iter().chain(&explanation.secret.inputs[inputs.len()..]);
        let steps = states.iter().zip(inputs).skip(states.len().saturating_sub(2));
        points.extend(steps.map(|(x, u)| [&x[..], u].concat()));
    }
    points
}

/// The same of some random decoys, if the model ends them early.
fn last_of_random_decoys(model: &Problem, steps: usize) -> Vec<Vec<f64>> {
    // A decoy may leave the window.
    let mut open = model.clone();
    open.sets.window = None;
    let (mut runs, size) = (Runs::of(&open), model.states.len() + model.inputs.len());
    let count = (OPERATIONS / (model.graph.size() * (steps + 1))).clamp(DECOYS.0, DECOYS.1);
    let starts = drawn(sampler(model, Instance::is_decoy_start), count);
    let ended = starts.iter().map(|start| runs.from(start, steps)).filter(|run| run.len() <= steps);
    let last_two = ended.flat_map(|run| run.into_iter().rev().take(2));
    last_two.filter(|point| point.len() == size).collect()
}
