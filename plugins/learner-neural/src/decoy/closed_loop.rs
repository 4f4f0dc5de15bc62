//! A decoy and the secret run as one system, in floats, with gradients.

use std::ops::Range;

use fastrand::Rng;
use opacert_lp::Affine;
use opacert_model::{Expr, Graph, Id};
use opacert_numeric::Tape;
use opacert_plant::TOUCH;

use super::formulas::Formulas;
use super::hazards::Conditions;
use crate::frame::{Frame, normalised};
use crate::network::Net;
use crate::system::{Layout, System};

/// The danger of a margin that is undefined.
const UNDEFINED: f64 = 10.0;

/// A network that adds to the decoy's start or input.
#[derive(Clone)]
pub struct Correction {
    pub frame: Frame,
    pub net: Net,
}

/// The start or a step: some new entries of a point, and the hazards' margins.
#[derive(Clone)]
pub struct Stage {
    tape: Tape,
    /// Where each of the first roots goes.
    entries: Vec<usize>,
    /// The formulas that training needs: the decoy's new states, the clamps' excess, the margins.
    pub(super) graph: Graph,
    pub(super) states: Vec<Id>,
    pub(super) excess: Id,
    pub(super) margins: Vec<Id>,
    pub hazards: usize,
    /// For each hazard, the margin below which it counts as having struck.
    pub rooms: Vec<f64>,
    pub correction: Option<Correction>,
    outputs: Range<usize>,
}

#[derive(Clone)]
pub struct Decoy {
    pub formulas: Formulas,
    pub layout: Layout,
    pub start: Stage,
    pub step: Stage,
    /// So many of a step's hazards come first and are about the outputs.
    pub output_hazards: usize,
    /// So many, with those, do not depend on the input.
    pub pair_hazards: usize,
    /// Whether a point is a pair, and whether it is a move.
    pub premises: Tape,
}

impl Decoy {
    pub fn new(system: &System, formulas: Formulas) -> Self {
        let (layout, hazards) = (system.layout, Conditions::new(system, &formulas));
        let decoy = layout.decoy(0)..layout.step();
        let stage = |entries: Vec<usize>,
                     values: &[Expr],
                     part: &super::formulas::Corrected,
                     margins: Vec<_>| {
            let values: Vec<Id> = values.iter().map(|value| value.0).collect();
            Stage {
                hazards: margins.len(),
                rooms: vec![0.0; margins.len()],
                tape: Tape::new(&hazards.graph, values.iter().chain(&margins).copied()),
                graph: hazards.graph.clone(),
                states: values[values.len() - layout.states..].to_vec(),
                excess: part.excess.0,
                margins,
                entries,
                correction: None,
                outputs: layout.output(0)..layout.output(part.outputs),
            }
        };
        let (start, input) = (&formulas.start, &formulas.input);
        let margins = [&hazards.outputs[..], &hazards.mask, &hazards.moves].concat();
        Self {
            start: stage(decoy.clone().collect(), &start.values, start, hazards.start.clone()),
            step: stage((0..layout.states).chain(decoy).collect(), &hazards.next, input, margins),
            output_hazards: hazards.outputs.len(),
            pair_hazards: hazards.outputs.len() + hazards.mask.len(),
            premises: Tape::new(&hazards.graph, [hazards.is_pair.0, hazards.is_move.0]),
            formulas,
            layout,
        }
    }

    /// Gives the formulas the networks that they have room for, with these hidden layers.
    pub fn with_networks(mut self, system: &System, hidden: [&[usize]; 2], rng: &mut Rng) -> Self {
        let start =
            system.start_hull.iter().enumerate().filter(|(_, hull)| hull.as_point().is_none());
        let start = start.map(|(state, hull)| {
            normalised(&Affine::term(state), hull.middle().to_f64(), hull.width().to_f64() / 2.0)
        });
        let errors = (self.formulas.free().into_iter()).map(|state| {
            normalised(&self.formulas.error(system, state), 0.0, system.leeway[state])
        });
        let own = (0..self.layout.decoy(0)).chain([self.layout.step()]);
        let frames = [start.collect(), system.normalised(own).chain(errors).collect::<Frame>()];
        for (index, stage) in [&mut self.start, &mut self.step].into_iter().enumerate() {
            let frame = frames[index].or_constant();
            stage.correction = (!stage.outputs.is_empty()).then(|| Correction {
                net: Net::new(frame.size(), hidden[index], stage.outputs.len(), rng),
                frame,
            });
        }
        self
    }

    pub fn corrections(&mut self) -> impl Iterator<Item = &mut Correction> {
        [&mut self.start, &mut self.step].into_iter().filter_map(|stage| stage.correction.as_mut())
    }

    /// The first pair of a run that begins with this state.
    pub fn begin(&mut self, state: &[f64]) -> Vec<f64> {
        let mut point = state.to_vec();
        point.resize(self.layout.size(), 0.0);
        self.start.run(&mut point).write(&mut point);
        point
    }

    /// Writes the pair that follows the point at which `step` was last run.
    pub fn advance(&self, point: &mut [f64]) {
        self.step.write(point);
        point[self.layout.step()] += 1.0;
    }

    /// Whether the point is a pair or, if asked, also a move that the secret run can make.
    pub fn admits(&mut self, point: &[f64], moving: bool) -> bool {
        self.premises.run(point).value(usize::from(moving)) >= -TOUCH
    }
}

impl Stage {
    /// Evaluates the stage, and leaves its network's outputs in the point.
    pub fn run(&mut self, point: &mut [f64]) -> &mut Self {
        if let Some(Correction { frame, net }) = &mut self.correction {
            let outputs = net.run(frame.at(point));
            point[self.outputs.clone()].copy_from_slice(outputs);
        }
        self.tape.run(point);
        self
    }

    fn write(&self, point: &mut [f64]) {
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

    /// The greatest danger among some hazards.
    pub fn worst(&self, hazards: Range<usize>) -> f64 {
        hazards.map(|hazard| self.danger(hazard)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// For attacks: the gradient, at the last point, of a weighted sum of new entries and dangers.
    pub fn gradient(&mut self, weights: &[f64], dangers: &[(usize, f64)]) -> Vec<f64> {
        let first = self.entries.len();
        let next = self.entries.iter().enumerate().map(|(root, entry)| (root, weights[*entry]));
        let dangers = dangers.iter().map(|(hazard, weight)| (first + hazard, -weight));
        let mut gradient = vec![0.0; weights.len()];
        self.tape.backward(next.chain(dangers), &mut gradient);
        if let Some(Correction { frame, net }) = &mut self.correction {
            let slopes = net.slopes(gradient[self.outputs.clone()].iter().copied().enumerate());
            frame.pull_back(slopes, &mut gradient);
        }
        gradient
    }
}
