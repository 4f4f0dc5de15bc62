//! Pairs of states that are known to be reached, which every barrier has to include.

use opacert_lp::Row;
use opacert_model::Expr;
use opacert_numeric::Tape;
use opacert_plant::Run;

use crate::decoy::{Decoy, Rollout};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::NOISE;

/// In each point, the decoy's states are replaced by their offsets from the anchor.
pub struct Samples<'a> {
    plant: &'a PlantPair,
    rollout: Rollout<'a>,
    pub anchor: Vec<Expr>,
    anchor_tape: Tape,
    runs: Vec<Run>,
    pub points: Vec<Vec<f64>>,
    /// The run and the step of each point.
    origins: Vec<(usize, usize)>,
    /// The least and the greatest value of each variable.
    pub extent: Vec<(f64, f64)>,
}

impl<'a> Samples<'a> {
    /// Follows the subproblem's runs. Where a state of the decoy stays what its start formula gives,
    /// that formula is the anchor. An error is a run that the decoy cannot follow.
    pub fn new(subproblem: &Subproblem<'a>, decoy: &Decoy) -> Result<Self, Run> {
        let (plant, mut rollout) = (subproblem.plant, Rollout::new(subproblem, decoy));
        let paths = subproblem
            .whole_runs()
            .map(|run| rollout.points(run))
            .collect::<Result<Vec<_>, _>>()?;
        let mut anchor = decoy.start.clone();
        let mut start = Tape::new(&subproblem.graph, decoy.start.iter().map(|value| value.0));
        for point in paths.iter().flatten() {
            for (state, value) in start.run(point).values().enumerate() {
                if value.is_nan()
                    || (value - point[plant.twin(state)]).abs() > NOISE * plant.width(state)
                {
                    anchor[state] = decoy.anchor[state];
                }
            }
        }
        let mut samples = Self {
            plant,
            rollout,
            anchor_tape: Tape::new(&subproblem.graph, anchor.iter().map(|value| value.0)),
            anchor,
            runs: Vec::new(),
            points: Vec::new(),
            origins: Vec::new(),
            extent: vec![(f64::INFINITY, f64::NEG_INFINITY); plant.variables.len()],
        };
        subproblem.whole_runs().zip(paths).for_each(|(run, path)| samples.keep(run.clone(), path));
        Ok(samples)
    }

    /// Replaces the decoy's states by their offsets.
    pub fn in_offsets(&mut self, mut point: Vec<f64>) -> Vec<f64> {
        self.anchor_tape.run(&point);
        self.plant
            .decoy_states()
            .zip(self.anchor_tape.values())
            .for_each(|(twin, anchor)| point[twin] -= anchor);
        point
    }

    fn keep(&mut self, run: Run, path: Vec<Vec<f64>>) {
        for (step, point) in path.into_iter().enumerate() {
            let point = self.in_offsets(point);
            for ((least, most), value) in self.extent.iter_mut().zip(&point) {
                (*least, *most) = (least.min(*value), most.max(*value));
            }
            self.points.push(point);
            self.origins.push((self.runs.len(), step));
        }
        self.runs.push(run);
    }

    /// Follows a further run, and returns its points. An error is as in [`Self::new`].
    pub fn add(&mut self, run: &Run) -> Result<&[Vec<f64>], Run> {
        let (first, path) = (self.points.len(), self.rollout.points(run)?);
        self.keep(run.clone(), path);
        Ok(&self.points[first..])
    }

    /// The steps of the secret run up to a point, that one included.
    pub fn way_to(&self, point: usize) -> Vec<Vec<f64>> {
        let (run, step) = self.origins[point];
        self.runs[run].points[..=step].to_vec()
    }

    /// The points at which the runs began.
    pub fn starts(&self) -> impl Iterator<Item = &Vec<f64>> {
        self.points
            .iter()
            .zip(&self.origins)
            .filter(|(_, (_, step))| *step == 0)
            .map(|(point, _)| point)
    }

    /// The points from which a run went on.
    pub fn with_successors(&self) -> Vec<&Vec<f64>> {
        let goes_on = |(run, step): &(usize, usize)| step + 1 < self.runs[*run].points.len();
        self.points
            .iter()
            .zip(&self.origins)
            .filter(|(_, origin)| goes_on(origin))
            .map(|(point, _)| point)
            .collect()
    }

    /// The point at which a row is highest, and its value there.
    pub fn highest(&self, row: &Row<f64>) -> (usize, f64) {
        let values = self.points.iter().map(|point| row.value_at(point)).enumerate();
        values
            .fold((0, f64::NEG_INFINITY), |best, other| if other.1 > best.1 { other } else { best })
    }

    /// How far a variable has been seen to move, but no less than a small share of its range.
    pub fn spread(&self, variable: usize) -> f64 {
        let (least, most) = self.extent[variable];
        (most - least).max(1e-5 * self.plant.width(variable))
    }
}
