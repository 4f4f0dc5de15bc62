//! The points that the barrier is trained on.

use fastrand::Rng;

use crate::decoy::Decoy;
use crate::frame::Frame;
use crate::system::System;
use crate::tuning::HAZARD_TOLERANCE;

/// A move that is shorter than this, in the barrier's arguments, is asked for less room in step
/// with its length: a system at rest has none.
const FULL_PACE: f64 = 0.1;
/// Below this pace, single precision cannot tell a move's two ends apart well enough.
pub const SLOWEST: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A secret start with its decoy, which must be related.
    Start,
    /// A pair that a run reached, which must be related too.
    Reached,
    /// A pair that must not be related: it breaks an obligation, or leads to a pair that does.
    Unsafe,
    /// A pair and an input, which must not lead out of the related pairs.
    Move,
}

#[derive(Clone)]
pub struct Sample {
    pub kind: Kind,
    pub point: Vec<f64>,
    /// For a move, the next pair.
    pub after: Vec<f64>,
    /// The barrier's arguments at the pair and, for a move, at the next.
    pub now: Vec<f64>,
    pub next: Vec<f64>,
    pub pace: f64,
    /// Whether the decoy fails in a move.
    pub fails: bool,
}

impl Sample {
    pub fn new(kind: Kind, point: Vec<f64>, decoy: &mut Decoy, frame: &Frame) -> Self {
        let mut sample = Self {
            kind,
            point,
            after: Vec::new(),
            now: Vec::new(),
            next: Vec::new(),
            pace: 1.0,
            fails: false,
        };
        sample.refresh(decoy, frame);
        sample
    }

    /// Works out again what depends on the decoy.
    pub fn refresh(&mut self, decoy: &mut Decoy, frame: &Frame) {
        if self.kind == Kind::Start {
            self.point = decoy.begin(&self.point[..decoy.layout.states]);
        }
        self.now = frame.at(&self.point).collect();
        if self.kind == Kind::Move {
            let hazards = decoy.step.hazards;
            self.fails = decoy.step.run(&mut self.point).worst(0..hazards) > HAZARD_TOLERANCE;
            self.after.clone_from(&self.point);
            decoy.advance(&mut self.after);
            self.next = frame.at(&self.after).collect();
            self.pace = pace(frame, &self.point, &self.after);
        }
    }

    pub fn is_finite(&self) -> bool {
        self.now.iter().chain(&self.next).all(|value| value.abs() < 1e6)
    }
}

/// From 0 for a move that goes nowhere, to 1 for a full one.
pub fn pace(frame: &Frame, pair: &[f64], next: &[f64]) -> f64 {
    let squares = frame.at(pair).zip(frame.at(next)).map(|(a, b)| (a - b) * (a - b));
    (squares.sum::<f64>().sqrt() / FULL_PACE).min(1.0)
}

/// Nodes of an even mesh over all pairs and inputs: all of them, or a random share of a large one.
pub fn mesh(system: &System, nodes: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
    let entries: Vec<usize> =
        (0..system.bounds.len()).filter(|entry| system.radius(*entry) > 0.0).collect();
    let total = |per_axis: usize| per_axis.saturating_pow(entries.len() as u32);
    let per_axis = (3..=nodes).take_while(|count| total(*count) <= nodes).last().unwrap_or(3);
    let node = |mut index: usize| {
        let mut point: Vec<f64> = system.bounds.iter().map(|(low, _)| *low).collect();
        for &entry in &entries {
            let tick =
                if total(per_axis) > nodes { rng.usize(..per_axis) } else { index % per_axis };
            let offset = 2.0 * system.radius(entry) * tick as f64 / (per_axis - 1) as f64;
            point[entry] = system.snap(entry, point[entry] + offset);
            index /= per_axis;
        }
        point.resize(system.layout.size(), 0.0);
        point
    };
    (0..total(per_axis).min(nodes)).map(node).collect()
}
