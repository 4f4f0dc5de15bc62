//! A decoy on burn, so that a loss which is written over it trains its networks.

use std::ops::Range;

use burn::tensor::Tensor;
use opacert_model::Id;

use super::Decoy;
use super::closed_loop::Stage;
use crate::network::{Adam, TrackedNet};
use crate::system::Layout;
use crate::tensors::{Matrix, evaluate, matrix};

/// The optimisers of p and q.
pub struct Optimisers([Adam; 2]);

impl Optimisers {
    pub fn new() -> Self {
        Self([Adam::new(), Adam::new()])
    }

    /// One step against the sum of the losses. An overflowed gradient is dropped.
    pub fn step(
        &mut self,
        decoy: &mut Decoy,
        rate: f64,
        losses: impl FnOnce(&TrackedStage, &TrackedStage) -> Vec<Matrix>,
    ) {
        let [start, step] = [&decoy.start, &decoy.step].map(|stage| TrackedStage {
            net: stage.correction.as_ref().map(|correction| TrackedNet::new(&correction.net)),
            stage,
        });
        let loss = losses(&start, &step).into_iter().map(Tensor::sum).reduce(Tensor::add);
        let Some(loss) = loss.filter(Tensor::is_tracked) else { return };
        let gradients = loss.backward();
        let gradients = [start, step].map(|stage| stage.net?.gradient(&gradients));
        let stages = [&mut decoy.start, &mut decoy.step];
        for ((stage, adam), gradient) in stages.into_iter().zip(&mut self.0).zip(gradients) {
            if let (Some(correction), Some(gradient)) = (&mut stage.correction, gradient)
                && gradient.iter().all(|slope| slope.is_finite())
            {
                adam.step(&mut correction.net, &gradient, rate);
            }
        }
    }
}

/// A column for each of a certificate's variables. `states`, if any, replace the decoy's.
pub fn columns(layout: Layout, points: &[&[f64]], states: &[Matrix]) -> Vec<Matrix> {
    let column = |entry: usize| {
        let given = entry.checked_sub(layout.decoy(0)).and_then(|state| states.get(state));
        given.cloned().unwrap_or_else(|| matrix(1, points.iter().map(|point| point[entry])))
    };
    (0..layout.output(0)).map(column).collect()
}

pub struct TrackedStage<'a> {
    stage: &'a Stage,
    net: Option<TrackedNet>,
}

/// What a stage computes, in columns.
pub struct Outcome {
    /// The decoy's new states.
    pub states: Vec<Matrix>,
    /// How far the clamps moved what the network asked for.
    pub excess: Matrix,
    pub dangers: Vec<Matrix>,
}

impl TrackedStage<'_> {
    /// Only the decoy's new states, which take fewer operations.
    pub fn states(&self, pairs: Vec<Matrix>) -> Vec<Matrix> {
        self.evaluate(pairs, &self.stage.states)
    }

    pub fn run(&self, pairs: Vec<Matrix>, hazards: Range<usize>) -> Outcome {
        let Stage { states, excess, margins, rooms, .. } = self.stage;
        let roots = [states, &margins[hazards.clone()], &[*excess]].concat();
        let mut values = self.evaluate(pairs, &roots);
        let excess = values.remove(roots.len() - 1);
        let margins = values.split_off(states.len()).into_iter().zip(&rooms[hazards]);
        let dangers = margins.map(|(margin, room)| -margin + *room).collect();
        Outcome { states: values, excess, dangers }
    }

    fn evaluate(&self, mut variables: Vec<Matrix>, roots: &[Id]) -> Vec<Matrix> {
        if let (Some(net), Some(correction)) = (&self.net, &self.stage.correction) {
            variables.extend(net.run(correction.frame.on_burn(&variables)).split(1, 1));
        }
        evaluate(&self.stage.graph, roots, &variables)
    }
}
