//! Decoys: where one starts, and which inputs it gives.

mod affine_image;
mod aim;
mod families;
mod family;
mod laws;
mod mixture;
mod options;
mod plain;
mod rollout;
mod starts;
mod steer;
mod straighten;
mod tune;

use opacert_model::{Expr, Graph};

pub use self::families::{FAMILIES, SIMPLE_FAMILIES, foreseeing, plainest_image, swerving};
pub use self::family::{Cost, DecoyFamily, Member, members_of};
pub use self::laws::clamped;
pub use self::plain::{closest_start, plain_decoys};
pub use self::rollout::Rollout;
pub use self::tune::Tuned;
use crate::plant::PlantPair;
use crate::solution::Call;

/// Formulas in the graph of a subproblem, over the plant's variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoy {
    pub start: Vec<Expr>,
    pub input: Vec<Expr>,
    /// The state that the decoy aims for, given the secret run's.
    pub anchor: Vec<Expr>,
    /// Whether it is built to be exactly at its anchor at every step.
    pub is_anchored: bool,
    /// Those of the start and of the input. Only a finder that trains networks is given any.
    pub corrections: [Option<Correction>; 2],
}

/// A network whose outputs a decoy's formulas mention.
#[derive(Clone, Debug, PartialEq)]
pub struct Correction {
    pub call: Call,
    /// How far clamps move the values that it asks for.
    pub clamped: Expr,
}

impl Decoy {
    pub fn aiming_at(anchor: Vec<Expr>, start: Vec<Expr>, input: Vec<Expr>) -> Self {
        Self { start, input, anchor, is_anchored: false, corrections: [None, None] }
    }

    fn anchored_at(anchor: Vec<Expr>, input: Vec<Expr>) -> Self {
        Self { is_anchored: true, ..Self::aiming_at(anchor.clone(), anchor, input) }
    }
}

/// The open numbers of a family of decoys. Each is a variable after the plant's, and is best zero.
pub struct Parameters {
    first: usize,
    ranges: Vec<(f64, f64)>,
}

impl Parameters {
    fn new(plant: &PlantPair) -> Self {
        Self { first: plant.variables.len(), ranges: Vec::new() }
    }

    fn add(&mut self, graph: &mut Graph, lower: f64, upper: f64) -> Expr {
        self.ranges.push((lower, upper));
        graph.variable(self.end() - 1)
    }

    /// A new parameter of at most this size, times a formula.
    fn times(&mut self, graph: &mut Graph, size: f64, value: Expr) -> Expr {
        let parameter = self.add(graph, -size, size);
        graph.product(parameter, value)
    }

    /// The number of variables, the parameters included.
    fn end(&self) -> usize {
        self.first + self.ranges.len()
    }
}

fn mentions(graph: &Graph, value: Expr, is_meant: impl FnMut(usize) -> bool) -> bool {
    graph.variables_in([value.0]).into_iter().any(is_meant)
}
