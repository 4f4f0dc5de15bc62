//! Pairs of states that are known to be reached, which every barrier has to include.

use opacert_lp::Row;
use opacert_model::Expr;
use opacert_numeric::Tape;
use opacert_plant::Run;

use crate::algebra::tape;
use crate::decoy::{Decoy, Rollout};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::{LEAST_SPREAD, NOISE};

/// The value of each variable. In a sample, the decoy's states are their offsets from the anchor.
pub type Point = Vec<f64>;

/// The point at which a row is highest, and its value there.
pub fn highest<'p>(row: &Row, points: impl IntoIterator<Item = &'p Point>) -> (&'p [f64], f64) {
    let values = points.into_iter().map(|point| (&point[..], row.value_at(point)));
    values.fold((&[], f64::NEG_INFINITY), |best, other| if other.1 > best.1 { other } else { best })
}

pub struct Samples<'a> {
    pub plant: &'a PlantPair,
    rollout: Rollout<'a>,
    pub anchor: Vec<Expr>,
    anchor_tape: Tape,
    /// One run after another.
    pub points: Vec<Point>,
    /// The least and the greatest value of each variable.
    pub extent: Vec<(f64, f64)>,
}

impl<'a> Samples<'a> {
    /// Follows the subproblem's runs. Where a state of the decoy stays what its start formula gives,
    /// that formula is the anchor. An error is a run that the decoy cannot follow.
    pub fn new(subproblem: &Subproblem<'a>, decoy: &Decoy) -> Result<Self, Run> {
        let (plant, mut rollout) = (subproblem.plant, Rollout::new(subproblem, decoy));
        let (mut anchor, mut start) = (decoy.start.clone(), tape(&subproblem.graph, &decoy.start));
        let mut reached = Vec::new();
        for run in subproblem.whole_runs() {
            reached.extend(rollout.points(run)?);
        }
        for point in &reached {
            for (state, value) in start.run(point).values().enumerate() {
                let gap = (value - point[plant.twin(state)]).abs();
                if gap.is_nan() || gap > NOISE * plant.width(state) {
                    anchor[state] = decoy.anchor[state];
                }
            }
        }
        let anchor_tape = tape(&subproblem.graph, &anchor);
        let extent = vec![(f64::INFINITY, f64::NEG_INFINITY); plant.variables.len()];
        let mut samples = Self { plant, rollout, anchor, anchor_tape, points: Vec::new(), extent };
        reached.into_iter().for_each(|point| samples.keep(point));
        Ok(samples)
    }

    /// Replaces the decoy's states by their offsets.
    pub fn in_offsets(&mut self, mut point: Point) -> Point {
        let anchor = self.anchor_tape.run(&point).values();
        self.plant.decoy_states().zip(anchor).for_each(|(twin, anchor)| point[twin] -= anchor);
        point
    }

    fn keep(&mut self, point: Point) {
        let point = self.in_offsets(point);
        for ((least, most), value) in self.extent.iter_mut().zip(&point) {
            (*least, *most) = (least.min(*value), most.max(*value));
        }
        self.points.push(point);
    }

    /// Follows a further run, and returns its points. An error is as in [`Self::new`].
    pub fn add(&mut self, run: &Run) -> Result<&[Point], Run> {
        let first = self.points.len();
        self.rollout.points(run)?.into_iter().for_each(|point| self.keep(point));
        Ok(&self.points[first..])
    }

    /// The states and inputs of the secret run up to a sample, that one included.
    pub fn way_to(&self, sample: usize) -> Vec<Point> {
        let way = &self.points[sample - self.points[sample][self.plant.step()] as usize..=sample];
        way.iter().map(|point| point[..self.plant.inputs().end].to_vec()).collect()
    }

    pub fn is_start(&self, point: &Point) -> bool {
        point[self.plant.step()] == 0.0
    }

    /// How far a variable has been seen to move, but no less than a small share of its range.
    pub fn spread(&self, variable: usize) -> f64 {
        let (least, most) = self.extent[variable];
        (most - least).max(LEAST_SPREAD * self.plant.width(variable))
    }
}
