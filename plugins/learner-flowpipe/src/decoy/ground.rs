//! What all the decoys for one plant are built from.

use opacert_model::Graph;
use opacert_synthesis::{Checks, PlantPair};

use super::Bounds;

pub struct Ground<'a> {
    pub plant: &'a PlantPair,
    /// The plant's, with the checks and the terms.
    pub graph: Graph,
    pub checks: Checks,
    pub secret_starts: Bounds,
}

impl<'a> Ground<'a> {
    pub fn new(plant: &'a PlantPair) -> Self {
        let mut graph = plant.graph.clone();
        let checks = Checks::new(plant, &mut graph, plant.decoy.on_its_side);
        let secret_starts = Bounds::of(plant, &mut graph, plant.secret.may_start, 0);
        Self { plant, graph, checks, secret_starts }
    }
}
