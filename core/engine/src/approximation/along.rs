//! The error of one step where a witness and its decoys go, which may be further than any random run.

use opacert_abi::Approximation;
use opacert_leak::Explanation;
use opacert_model::Instance;

use super::accuracy::dynamics;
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
    pub fn errors_along(&self, explanation: &Explanation) -> ErrorsAlong {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let Explanation { secret, decoy, .. } = explanation;
        let mut points = Vec::new();
        for trace in [secret].into_iter().chain(decoy) {
            points
                .extend(trace.states.iter().zip(&trace.inputs).map(|(x, u)| [&x[..], u].concat()));
        }
        let (mut each, mut may_end_a_decoy) = (self.step.each.clone(), false);
        if self.kind == Approximation::Truncation {
            let mut crossings = Crossings::new(model, reference);
            for point in self.last_steps(explanation) {
                for (state, error) in crossings.doubtful(&point) {
                    (each[state], may_end_a_decoy) = (each[state].max(error), true);
                }
                points.push(point);
            }
        }
        let [mut coarse, mut fine] = [model, reference].map(dynamics);
        for point in &points {
            let steps = coarse.run(point).values().zip(fine.run(point).values());
            for (error, size) in each.iter_mut().zip(steps.map(|(a, b)| (a - b).abs())) {
                *error = if size.is_nan() { f64::INFINITY } else { error.max(size) };
            }
        }
        ErrorsAlong { each, may_end_a_decoy }
    }

    /// The state and input of the steps at which the model ends the closest decoy, and random ones.
    fn last_steps(&self, Explanation { secret, decoy, .. }: &Explanation) -> Vec<Vec<f64>> {
        let (model, steps) = (self.question.problem(), secret.inputs.len());
        let closest = decoy.as_ref().and_then(|decoy| {
            let input = secret.inputs.get(decoy.states.len() - 1)?;
            Some([&decoy.states.last()?[..], input].concat())
        });
        let count = (OPERATIONS / (model.graph.size() * (steps + 1))).clamp(DECOYS.0, DECOYS.1);
        // A decoy may leave the window.
        let mut open = model.clone();
        open.sets.window = None;
        let (mut runs, size) = (Runs::of(&open), model.states.len() + model.inputs.len());
        let starts = drawn(sampler(model, Instance::is_decoy_start), count);
        let runs = starts.iter().map(|start| runs.from(start, steps));
        let ends = runs.filter(|run| run.len() <= steps).filter_map(|mut run| run.pop());
        ends.filter(|point| point.len() == size).chain(closest).collect()
    }
}
