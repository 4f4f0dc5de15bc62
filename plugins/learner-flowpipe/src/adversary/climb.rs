//! Makes one secret run worse for a decoy.

use opacert_plant::Run;

use super::Runs;
use crate::rollout::{Gradient, Place, Rollout};

const MOST_STRIDES: usize = 10;
/// The shares of the way to the corner that are tried in turn, for the start and for the inputs.
const SHARES: [(f64, f64); 6] =
    [(1.0, 1.0), (0.0, 1.0), (0.3, 0.0), (0.0, 0.3), (0.06, 0.0), (0.0, 0.06)];
/// A climb ends once a stride gains less than this share.
const LEAST_GAIN: f64 = 3e-4;

#[derive(Clone, Copy)]
pub enum Aim {
    At(Place),
    Loss,
}

impl Aim {
    /// Its value on a run, and the checks that make it up.
    fn measure(self, decoy: &mut Rollout, run: &Run) -> (f64, Vec<(Place, f64)>) {
        let Self::At(aim) = self else {
            let score = decoy.score(run);
            return (score.loss(), score.seeds());
        };
        let mut found = f64::MIN;
        decoy.follow(run, |place, value| found = if place == aim { value } else { found });
        (found, vec![(aim, 1.0)])
    }
}

impl Runs<'_> {
    /// The method of Frank and Wolfe: each stride goes towards the corner that the gradient points to.
    pub fn climb(&mut self, decoy: &mut Rollout, mut run: Run, aim: Aim) -> Run {
        let (mut height, mut seeds) = aim.measure(decoy, &run);
        for _ in 0..MOST_STRIDES {
            let gradient = decoy.gradient(&run, &seeds, Some(&mut self.plant));
            let (corner, gains) = self.corner(&run, &gradient);
            let least = LEAST_GAIN * height.abs();
            let higher = SHARES.into_iter().find_map(|shares| {
                (shares.0 * gains.0 + shares.1 * gains.1 > least).then_some(())?;
                let moved = self.towards(&run, &corner, shares)?;
                let (value, seeds) = aim.measure(decoy, &moved);
                (value > height + least).then_some((moved, value, seeds))
            });
            let Some(higher) = higher else { break };
            (run, height, seeds) = higher;
        }
        run
    }

    /// The wanted start and inputs, and what each of the two gains to first order.
    fn corner(&mut self, run: &Run, gradient: &Gradient) -> (Vec<Vec<f64>>, (f64, f64)) {
        let (mut points, states) = (run.points.clone(), self.plant.states());
        let start = self.furthest_start(&points[0][states.clone()], &gradient.start);
        let mut gains = (0.0, 0.0);
        for state in states {
            gains.0 += gradient.start[state] * (start[state] - points[0][state]);
            points[0][state] = start[state];
        }
        for (point, slopes) in points.iter_mut().zip(&gradient.inputs).take(run.steps()) {
            for (input, slope) in self.plant.inputs().zip(slopes).filter(|(_, it)| it.is_normal()) {
                let (lower, upper) = self.plant.ranges()[input];
                let end = if *slope > 0.0 { upper } else { lower };
                gains.1 += slope * (end - point[input]);
                point[input] = end;
            }
        }
        (points, gains)
    }

    /// An entry with finitely many values goes all the way, with the share as its chance.
    fn towards(&mut self, run: &Run, corner: &[Vec<f64>], shares: (f64, f64)) -> Option<Run> {
        let (mut points, size) = (run.points.clone(), self.plant.states().len());
        for (point, wanted) in points.iter_mut().zip(corner) {
            for (at, (value, wanted)) in point.iter_mut().zip(wanted).enumerate() {
                let share = if at < size { shares.0 } else { shares.1 };
                let share =
                    if self.is_discrete[at] { f64::from(self.rng.f64() < share) } else { share };
                *value = if share == 1.0 { *wanted } else { *value + share * (wanted - *value) };
            }
        }
        self.may_start(&points[0]).then(|| self.following(&points))
    }

    /// Keeps those of some random changes that raise the loss. They see past the jumps of a relay,
    /// which a gradient does not.
    pub fn mutate(&mut self, decoy: &mut Rollout, mut run: Run, count: usize) -> Run {
        let mut score = decoy.score(&run);
        for _ in 0..count {
            let Some(changed) = self.changed(&run, score.last_step()) else { continue };
            let changed = self.lengthened(changed, run.steps());
            let found = decoy.score(&changed);
            if found.loss() > score.loss() {
                (run, score) = (changed, found);
            }
        }
        self.climb(decoy, run, Aim::Loss)
    }

    /// The run with another start, or with one input held for a while before the peak.
    fn changed(&mut self, run: &Run, peak: usize) -> Option<Run> {
        let (mut wanted, inputs) = (run.points.clone(), self.plant.inputs());
        if inputs.is_empty() || peak == 0 || self.rng.u8(..3) == 0 {
            let start = self.start()?;
            wanted[0][..start.len()].copy_from_slice(&start);
            let share = self.rng.f64().powi(2);
            return self.towards(run, &wanted, (share, 0.0));
        }
        let first = self.rng.usize(..peak);
        let steps = (peak as f64).powf(self.rng.f64()) as usize;
        let held = self.plant.with_input(&wanted[first], 0.8, &mut self.rng)?;
        for point in wanted[..run.steps()].iter_mut().skip(first).take(steps) {
            point[inputs.clone()].copy_from_slice(&held[inputs.clone()]);
        }
        Some(self.following(&wanted))
    }
}
