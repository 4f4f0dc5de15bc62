//! The bounds of a point's entries, and moves that keep within them.

use std::ops::Range;

use opacert_model::{Expr, Graph};
use opacert_numeric::{Tape, threshold};
use opacert_plant::{Domain, typical_slopes};
use opacert_synthesis::{PlantPair, tape};

use super::Offsets;

/// An entry of a point, and one unit of it.
pub type Direction = (usize, f64);

#[derive(Clone)]
pub struct Space {
    pub inputs: Range<usize>,
    pub offsets: Range<usize>,
    pub step: usize,
    /// The number of entries of a point.
    pub size: usize,
    pub horizon: Option<usize>,
    /// Up to and with `step`. In the place of an offset stands the decoy's state.
    pub bounds: Vec<(f64, f64)>,
    domains: Vec<Domain>,
    free: Vec<usize>,
    anchor: Tape,
}

impl Space {
    /// `limits` are formulas that are at or above zero at every point of interest.
    pub fn new(
        plant: &PlantPair,
        graph: &Graph,
        offsets: &Offsets,
        limits: &[Expr],
        size: usize,
    ) -> Self {
        let mut bounds = plant.ranges.clone();
        for (entry, root, rises) in limits.iter().filter_map(|limit| threshold(graph, *limit)) {
            let (low, high) = &mut bounds[entry];
            let root = root.to_f64().clamp(*low, *high);
            *(if rises { low } else { high }) = root;
        }
        Self {
            inputs: plant.inputs(),
            offsets: plant.decoy_states(),
            step: plant.step(),
            size,
            horizon: plant.problem.horizon,
            bounds,
            domains: Domain::each(&plant.problem, &plant.variables),
            free: offsets.free(),
            anchor: tape(graph, &offsets.anchor),
        }
    }

    /// Half the width of an entry's bounds.
    pub fn radius(&self, entry: usize) -> f64 {
        (self.bounds[entry].1 - self.bounds[entry].0) / 2.0
    }

    /// The point for some values of the plant's variables.
    pub fn in_offsets(&mut self, mut point: Vec<f64>) -> Vec<f64> {
        self.anchor.run(&point);
        for (state, entry) in self.offsets.clone().enumerate() {
            let is_free = self.free.contains(&state);
            point[entry] = if is_free { point[entry] - self.anchor.value(state) } else { 0.0 };
        }
        point.resize(self.size, 0.0);
        point
    }

    /// The allowed value of an entry that is nearest to `value`.
    pub fn snap(&self, entry: usize, value: f64) -> f64 {
        let nearest = self.domains[entry].nearest(value, self.bounds[entry]);
        if entry == self.step { nearest.round() } else { nearest }
    }

    /// Moves a point by so many units in each direction, and back into its bounds.
    pub fn shift(
        &mut self,
        point: &mut [f64],
        directions: &[Direction],
        units: impl IntoIterator<Item = f64>,
    ) {
        for (&(entry, unit), units) in directions.iter().zip(units) {
            let moved = point[entry] + units * unit;
            point[entry] =
                if self.offsets.contains(&entry) { moved } else { self.snap(entry, moved) };
        }
        self.anchor.run(point);
        for &state in &self.free {
            let (entry, anchor) = (self.offsets.start + state, self.anchor.value(state));
            point[entry] = self.snap(entry, anchor + point[entry]) - anchor;
        }
    }

    /// A gradient over a point's entries as one over the directions, without those that are
    /// discrete or that would lead out of the bounds.
    pub fn ascent(
        &mut self,
        point: &[f64],
        directions: &[Direction],
        gradient: &[f64],
    ) -> Vec<f64> {
        self.anchor.run(point);
        let slope = |&(entry, unit): &Direction| {
            let is_offset = self.offsets.contains(&entry);
            let anchor =
                if is_offset { self.anchor.value(entry - self.offsets.start) } else { 0.0 };
            let (slope, (low, high)) = (gradient[entry] * unit, self.bounds[entry]);
            let blocked = if slope > 0.0 {
                point[entry] >= high - anchor
            } else {
                point[entry] <= low - anchor
            };
            let is_discrete = entry == self.step || self.domains[entry].is_finite();
            if blocked || is_discrete { 0.0 } else { slope }
        };
        directions.iter().map(slope).collect()
    }
}

/// For each state and input, about how far the decoy's may be from the secret run's: half of its
/// range, or less where that much would show in an output.
pub fn leeway(plant: &PlantPair) -> Vec<f64> {
    let mut leeway: Vec<f64> = (0..plant.inputs().end).map(|it| plant.width(it) / 2.0).collect();
    for (index, output) in plant.secret.outputs.iter().enumerate() {
        let precision = plant.problem.precision_of(index).to_f64();
        for (leeway, slope) in
            leeway.iter_mut().zip(typical_slopes(&plant.graph, *output, &plant.ranges))
        {
            if (precision / slope).is_normal() {
                *leeway = leeway.min(precision / slope);
            }
        }
    }
    leeway
}
