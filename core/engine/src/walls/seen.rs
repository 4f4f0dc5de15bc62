//! What simulated secret runs have shown.

use super::wall::Walls;

/// A run has settled if each state keeps to the range of the stretch before, give or take this share.
const SETTLED: f64 = 0.01;

/// The least and the greatest value of each state.
#[derive(Clone)]
pub struct Hull(pub Vec<(f64, f64)>);

/// What the simulated runs have shown.
pub struct Seen {
    pub states: Hull,
    /// Of the changes in one step.
    pub moves: Hull,
    pub longest: usize,
    pub best_start: Vec<f64>,
    /// The shortest step, and where it was taken.
    pub stillest: (f64, Vec<f64>),
    pub walls: Walls,
}

impl Hull {
    pub fn empty(states: usize) -> Self {
        Self(vec![(f64::INFINITY, f64::NEG_INFINITY); states])
    }

    pub fn include(&mut self, point: impl Iterator<Item = f64>) {
        for ((least, most), value) in self.0.iter_mut().zip(point) {
            (*least, *most) = (least.min(value), most.max(value));
        }
    }

    pub fn is_about_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|((least, most), (lower, upper))| {
            let slack = SETTLED * (upper - lower).max(0.0);
            *least >= lower - slack && *most <= upper + slack
        })
    }
}
