//! A decoy on burn, so that a loss which is written over it trains its networks.

use std::ops::Range;

use burn::tensor::Tensor;
use opacert_model::{Graph, Id};

use crate::network::{Adam, TrackedNet};
use crate::pair::{PairSystem, Space, Stage};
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
        system: &mut PairSystem,
        rate: f64,
        losses: impl FnOnce(&TrackedStage, &TrackedStage) -> Vec<Matrix>,
    ) {
        let [start, step] = [&system.start, &system.step].map(|stage| TrackedStage {
            net: stage.corrector.as_ref().map(|corrector| TrackedNet::new(&corrector.net)),
            graph: &system.graph,
            stage,
        });
        let loss = losses(&start, &step).into_iter().map(Tensor::sum).reduce(Tensor::add);
        let Some(loss) = loss.filter(Tensor::is_tracked) else { return };
        let gradients = loss.backward();
        let gradients = [start, step].map(|stage| stage.net?.gradient(&gradients));
        let stages = [&mut system.start, &mut system.step];
        for ((stage, adam), gradient) in stages.into_iter().zip(&mut self.0).zip(gradients) {
            if let (Some(corrector), Some(gradient)) = (&mut stage.corrector, gradient)
                && gradient.iter().all(|slope| slope.is_finite())
            {
                adam.step(&mut corrector.net, &gradient, rate);
            }
        }
    }
}

/// A column for each of the plant's variables. `offsets`, if any, replace the points' own.
pub fn columns(space: &Space, points: &[&[f64]], offsets: &[Matrix]) -> Vec<Matrix> {
    let column = |entry: usize| {
        let given = entry.checked_sub(space.offsets.start).and_then(|state| offsets.get(state));
        given.cloned().unwrap_or_else(|| matrix(1, points.iter().map(|point| point[entry])))
    };
    (0..=space.step).map(column).collect()
}

pub struct TrackedStage<'a> {
    pub graph: &'a Graph,
    stage: &'a Stage,
    net: Option<TrackedNet>,
}

/// What a stage computes, in columns.
pub struct Outcome {
    /// The decoy's new offsets.
    pub offsets: Vec<Matrix>,
    /// How far the clamps moved what the network asked for, if there is one.
    pub clamped: Option<Matrix>,
    pub dangers: Vec<Matrix>,
}

impl TrackedStage<'_> {
    /// Only the new offsets, which take fewer operations.
    pub fn offsets(&self, pairs: Vec<Matrix>) -> Vec<Matrix> {
        self.evaluate(pairs, &self.stage.offsets)
    }

    pub fn run(&self, pairs: Vec<Matrix>, hazards: Range<usize>) -> Outcome {
        let Stage { offsets, margins, rooms, corrector, .. } = self.stage;
        let mut roots = [offsets, &margins[hazards.clone()]].concat();
        roots.extend(corrector.as_ref().map(|corrector| corrector.clamped.0));
        let mut values = self.evaluate(pairs, &roots);
        let clamped = values.pop_if(|_| corrector.is_some());
        let margins = values.split_off(offsets.len()).into_iter().zip(&rooms[hazards]);
        let dangers = margins.map(|(margin, room)| -margin + *room).collect();
        Outcome { offsets: values, clamped, dangers }
    }

    fn evaluate(&self, mut variables: Vec<Matrix>, roots: &[Id]) -> Vec<Matrix> {
        if let (Some(net), Some(corrector)) = (&self.net, &self.stage.corrector) {
            let outputs = net.run(corrector.frame.on_burn(self.graph, &variables));
            // A step's formulas do not read p's outputs, which come first.
            variables.resize(corrector.outputs.start, variables[0].clone());
            variables.extend(outputs.split(1, 1));
        }
        evaluate(self.graph, roots, &variables)
    }
}
