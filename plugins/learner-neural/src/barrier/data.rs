//! The points that the barrier is trained on.

use crate::frame::Frame;
use crate::pair::PairSystem;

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
    pub fn new(kind: Kind, point: Vec<f64>, system: &mut PairSystem, frame: &mut Frame) -> Self {
        let mut sample = Self {
            kind,
            point,
            after: Vec::new(),
            now: Vec::new(),
            next: Vec::new(),
            pace: 1.0,
            fails: false,
        };
        sample.refresh(system, frame);
        sample
    }

    /// Works out again what depends on the decoy.
    pub fn refresh(&mut self, system: &mut PairSystem, frame: &mut Frame) {
        if self.kind == Kind::Start {
            self.point = system.begin(&self.point[..system.space.inputs.start]).0;
        }
        self.now = frame.at(&self.point).collect();
        if self.kind == Kind::Move {
            self.fails = system.fails(&mut self.point, true);
            self.after = system.next(&self.point);
            self.next = frame.at(&self.after).collect();
            self.pace = pace(&self.now, &self.next);
        }
    }

    pub fn is_finite(&self) -> bool {
        self.now.iter().chain(&self.next).all(|value| value.abs() < 1e6)
    }
}

/// From 0 for a move that goes nowhere, to 1 for a full one.
pub fn pace(now: &[f64], next: &[f64]) -> f64 {
    let squares = now.iter().zip(next).map(|(a, b)| (a - b) * (a - b));
    (squares.sum::<f64>().sqrt() / FULL_PACE).min(1.0)
}
