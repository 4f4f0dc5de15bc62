//! Lets the decoy follow secret runs, and looks for runs that shake it off.

use opacert_plant::Run;
use opacert_synthesis::Runner;

use super::PairSystem;
use crate::numbers::greatest;
use crate::tuning::HAZARD_TOLERANCE;

/// A run is given up at this danger, since what follows says little.
const LOST: f64 = 0.5;
const VARIATIONS: usize = 16;
/// The room that is asked at a wall where the prover could not do without.
const CLEARANCE: f64 = 0.002;

/// The pairs along one run.
pub struct Path {
    pub points: Vec<Vec<f64>>,
    /// For each hazard of a step, its greatest danger and the moment of that.
    pub peaks: Vec<(f64, usize)>,
    /// The greatest of all, those of the start included.
    pub danger: f64,
}

impl PairSystem {
    pub fn follow(&mut self, run: &Run) -> Path {
        let (mut point, _) = self.begin(&run.points[0]);
        let peaks = vec![(f64::NEG_INFINITY, 0); self.step.hazards()];
        let mut path = Path { points: Vec::new(), peaks, danger: self.start.worst(usize::MAX) };
        for (moment, secret) in run.points.iter().enumerate() {
            point[..secret.len()].copy_from_slice(secret);
            let hazards = if moment < run.steps() { usize::MAX } else { self.pair_hazards };
            path.danger = path.danger.max(self.step.run(&mut point).worst(hazards));
            for (hazard, peak) in path.peaks.iter_mut().enumerate().take(hazards) {
                if self.step.danger(hazard) > peak.0 {
                    *peak = (self.step.danger(hazard), moment);
                }
            }
            let next = self.next(&point);
            path.points.push(std::mem::replace(&mut point, next));
            if path.danger > LOST {
                break;
            }
        }
        path
    }

    /// The mean danger of the runs that shake the decoy off. If none does, it is at or below zero:
    /// minus the least share of δ that is left.
    pub fn loss(&mut self, runs: &[Run]) -> f64 {
        let paths: Vec<Path> = runs.iter().map(|run| self.follow(run)).collect();
        let failures = paths.iter().filter(|path| path.danger > HAZARD_TOLERANCE);
        let lost: f64 = failures.map(|path| path.danger.min(2.0 * LOST) + 0.01).sum();
        let peaks = paths.iter().flat_map(|path| &path.peaks[..self.output_hazards]);
        if lost > 0.0 {
            lost / runs.len() as f64
        } else {
            peaks.fold(-1.0, |most, peak| peak.0.min(0.0).max(most))
        }
    }

    /// Branches off the runs shortly before a hazard comes closest, and adds the branches that come
    /// closer still. Returns the paths of all the runs.
    pub fn shake(&mut self, runs: &mut Vec<Run>, runner: &mut Runner) -> Vec<Path> {
        let mut paths: Vec<Path> = runs.iter().map(|run| self.follow(run)).collect();
        for hazard in (0..self.step.hazards()).cycle().take(VARIATIONS) {
            let Some((run, danger)) = greatest(paths.iter().map(|path| path.peaks[hazard].0))
            else {
                break;
            };
            let moment = paths[run].peaks[hazard].1;
            let back = runner.rng.usize(..=moment).min(runner.rng.usize(..=moment));
            for branch in runner.continuations(&runs[run].points[..=moment - back]) {
                let path = self.follow(&branch);
                if path.peaks[hazard].0 > danger + HAZARD_TOLERANCE {
                    runs.push(branch);
                    paths.push(path);
                }
            }
        }
        paths
    }

    /// Asks the decoy's moves to keep clear of each wall that no run came near. A bound that holds
    /// with no room can be beyond the prover where the step is not linear.
    pub fn demand_room(&mut self, paths: &[Path]) {
        for (hazard, room) in self.step.rooms.iter_mut().enumerate().skip(self.pair_hazards) {
            if paths.iter().all(|path| path.peaks[hazard].0 < -4.0 * CLEARANCE) {
                *room = CLEARANCE;
            }
        }
    }
}
