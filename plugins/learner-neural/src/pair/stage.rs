//! The start or a step of a pair: some new entries of a point, and the hazards' margins.

use std::ops::Range;

use opacert_model::{Expr, Graph, Id};
use opacert_numeric::Tape;

use crate::frame::Frame;
use crate::network::Net;

/// The danger of a margin that is undefined.
const UNDEFINED: f64 = 10.0;

/// A network that adds to the decoy's start or input.
#[derive(Clone)]
pub struct Corrector {
    pub frame: Frame,
    pub net: Net,
    /// The entries of a point that hold its outputs.
    pub outputs: Range<usize>,
    /// How far clamps move the values that it asks for.
    pub clamped: Expr,
}

#[derive(Clone)]
pub struct Stage {
    tape: Tape,
    /// Where each of the first roots goes.
    entries: Vec<usize>,
    /// The formulas that training needs.
    pub offsets: Vec<Id>,
    pub margins: Vec<Id>,
    /// For each hazard, the margin below which it counts as having struck.
    pub rooms: Vec<f64>,
    pub corrector: Option<Corrector>,
    /// The number of nodes of its formulas.
    pub size: usize,
}

impl Stage {
    /// The secret run's new states, if any, go to the front of a point, and the offsets from `first` on.
    pub fn new(
        graph: &Graph,
        states: &[Expr],
        (first, offsets): (usize, Vec<Expr>),
        margins: Vec<Id>,
        corrector: Option<Corrector>,
    ) -> Self {
        let roots = states.iter().chain(&offsets).map(|value| value.0).chain(margins.clone());
        Self {
            size: graph.reachable(roots.clone()).len(),
            tape: Tape::new(graph, roots),
            entries: (0..states.len()).chain(first..first + offsets.len()).collect(),
            offsets: offsets.iter().map(|offset| offset.0).collect(),
            rooms: vec![0.0; margins.len()],
            margins,
            corrector,
        }
    }

    pub fn hazards(&self) -> usize {
        self.margins.len()
    }

    /// Evaluates the stage, and leaves its network's outputs in the point.
    pub fn run(&mut self, point: &mut [f64]) -> &mut Self {
        if let Some(Corrector { frame, net, outputs, .. }) = &mut self.corrector {
            let values = net.run(frame.at(point));
            point[outputs.clone()].copy_from_slice(values);
        }
        self.tape.run(point);
        self
    }

    /// Writes the new entries, as they were at the last point.
    pub fn write(&self, point: &mut [f64]) {
        self.entries
            .iter()
            .zip(self.tape.values())
            .for_each(|(entry, value)| point[*entry] = value);
    }

    /// Positive if the hazard's obligation failed at the last point.
    pub fn danger(&self, hazard: usize) -> f64 {
        let margin = self.tape.value(self.entries.len() + hazard);
        if margin.is_nan() { UNDEFINED } else { (self.rooms[hazard] - margin).min(UNDEFINED) }
    }

    /// The greatest danger among so many of the first hazards, or among all if there are fewer.
    pub fn worst(&self, hazards: usize) -> f64 {
        (0..hazards.min(self.hazards())).map(|it| self.danger(it)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// For attacks: the gradient, at the last point, of a weighted sum of new entries and a danger.
    pub fn gradient(&mut self, weights: &[f64], hazard: Option<usize>) -> Vec<f64> {
        let next = self.entries.iter().map(|entry| weights[*entry]).enumerate();
        let danger = hazard.map(|hazard| (self.entries.len() + hazard, -1.0));
        let mut gradient = self.tape.gradient(next.chain(danger), weights.len());
        if let Some(Corrector { frame, net, outputs, .. }) = &mut self.corrector {
            let slopes = net.slopes(gradient[outputs.clone()].iter().copied().enumerate());
            frame.pull_back(slopes, &mut gradient);
        }
        gradient
    }
}
