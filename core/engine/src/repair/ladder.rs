//! Proves opacity ever nearer to the start along one ray. Verdicts overrule the estimate, either way.

use opacert_outcome::Verdict;

use super::{
    space::{Ray, Space},
    trials::Trials,
};
use crate::Error;

/// With nothing proved yet, each try is this many times as far past the estimate as the last.
const LEAP: f64 = 5.0;
/// It may fall short by this factor, to be at a round number.
const NEARLY: f64 = 0.8;
/// A proof gets steeply dearer towards the boundary, so a rung goes only so far down towards it,
const RUNG: [f64; 2] = [0.2, 0.35];
/// and so far down towards a try that failed.
const MIDDLE: [f64; 2] = [0.4, 0.6];
/// Where in the goal's stretch a try would close the search.
const CLOSING: [f64; 2] = [0.35, 0.8];
/// A pass ends after so many tries with no verdict, once there is a repair to improve on.
const MOST_FAILURES: usize = 2;
const MOST_TRIES: usize = 32;

/// Each number is a length along the ray.
pub struct Ladder<'a> {
    space: &'a Space,
    ray: Ray<'a>,
    /// Where the boundary seems to be, until a proof below it says otherwise.
    estimate: Option<f64>,
    /// Past here the threshold seems to fall no further.
    reach: f64,
    /// The furthest proved leak below `opaque`, or the start.
    leaks: f64,
    opaque: Option<f64>,
}

impl<'a> Ladder<'a> {
    pub fn from_estimate(space: &'a Space, ray: Ray<'a>, estimate: f64, reach: f64) -> Self {
        Self { space, ray, estimate: Some(estimate), reach, leaks: 0.0, opaque: None }
    }

    /// For a ray through a point that is proved opaque.
    pub fn from_proof(space: &'a Space, ray: Ray<'a>) -> Self {
        let reach = ray.through;
        Self { space, ray, estimate: None, reach, leaks: 0.0, opaque: Some(reach) }
    }

    pub fn has_proof(&self) -> bool {
        self.opaque.is_some()
    }

    fn floor(&self) -> f64 {
        self.estimate.unwrap_or(0.0).max(self.leaks)
    }

    /// Climbs with that effort for each try. Returns whether there is nothing left to gain.
    pub fn pass(&mut self, trials: &mut Trials, effort: f64) -> Result<bool, Error> {
        let mut failures = Vec::new();
        for _ in 0..MOST_TRIES {
            if trials.stop.is_due() {
                break;
            }
            let closed = self.opaque.filter(|it| it - self.floor() <= self.ray.goal(*it));
            let stretch = match closed {
                Some(opaque) if opaque - self.leaks <= self.ray.goal(opaque) => return Ok(true),
                // Only the estimate says that less would not do.
                Some(opaque) => {
                    Some([1.0, 0.8].map(|share| opaque - share * self.ray.goal(opaque)))
                }
                None => self.next(&failures, effort),
            };
            let Some(stretch) = stretch else { break };
            let [from, to] = stretch.map(|length| self.ray.at(length));
            let (point, verdict) = trials.attempt([&from, &to], None, effort)?;
            let length =
                self.ray.reaching(self.space.distance(&point)).clamp(stretch[0], stretch[1]);
            match verdict {
                Verdict::Opaque => {
                    self.opaque = Some(length);
                    self.estimate = self.estimate.filter(|estimate| *estimate < length);
                }
                _ if closed.is_some() => return Ok(true),
                Verdict::NotOpaque => self.leaks = length,
                Verdict::Unknown => failures.push(length),
            }
        }
        Ok(false)
    }

    /// The stretch in which to try next, given the tries of this pass that had no verdict.
    fn next(&self, failures: &[f64], effort: f64) -> Option<[f64; 2]> {
        let floor = self.floor();
        let goal = self.ray.goal(floor.max(self.opaque.unwrap_or(0.0) / LEAP));
        let is_between = |it: &f64| *it > floor && self.opaque.is_none_or(|opaque| *it < opaque);
        let failed = failures.iter().copied().filter(is_between).reduce(f64::max);
        let Some(opaque) = self.opaque else {
            let estimate = self.estimate?;
            let (past, room) = (failed.unwrap_or(floor) - estimate, self.reach - estimate);
            // The very first try is a bold one: where a tight certificate is easy, it ends the search.
            let is_first = past <= 0.0 && failures.is_empty() && self.leaks < self.reach;
            let further = if is_first { CLOSING[1] * goal * effort } else { LEAP * past }.min(room);
            let nearer = further * if is_first { CLOSING[0] / CLOSING[1] } else { NEARLY };
            return (is_first || 0.0 < past && past < NEARLY * nearer)
                .then_some([estimate + nearer, estimate + further]);
        };
        let down_to = |low: f64, shares: [f64; 2]| shares.map(|share| low + share * (opaque - low));
        match failed {
            _ if failures.iter().filter(|it| is_between(it)).count() > MOST_FAILURES => None,
            // More work at each try now promises more than finer steps do.
            Some(failed) if opaque - failed <= goal.max((opaque - floor) / 2.0) => None,
            Some(failed) => Some(down_to(failed, MIDDLE)),
            None if self.estimate.is_none_or(|it| it < self.leaks) => Some(down_to(floor, MIDDLE)),
            None if RUNG[0] * (opaque - floor) < goal => {
                Some(CLOSING.map(|share| floor + share * goal.min(opaque - floor)))
            }
            None => Some(down_to(floor, RUNG)),
        }
    }
}
