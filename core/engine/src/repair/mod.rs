//! Finds the least change of some constants at which the system is proved opaque.
//!
//! Estimates of the threshold choose a ray of ever greater changes, and proofs are sought along it.
//! Only δ is known to be monotone, so the result speaks of the proved points alone.

mod ladder;
mod nearest;
mod ranking;
mod space;
mod trials;

use ladder::Ladder;
use nearest::{Crossing, Survey};
use opacert_model::{Named, Rational};
use opacert_outcome::Verdict;
pub use space::Range;
use space::{Point, Space, between};
pub use trials::Repair;
use trials::Trials;

use crate::{
    Engine, Error, Event, Stop, Variants, estimate::threshold, parallel, variants::require_distinct,
};

/// The work on each point in each pass, in nominal seconds.
const EFFORTS: [f64; 6] = [1.0, 3.0, 9.0, 27.0, 81.0, 243.0];
/// The shares of the time for the estimates, and for all but the cross-check.
const ESTIMATE_SHARE: f64 = 0.45;
const SEARCH_SHARE: f64 = 0.97;
/// Where the start seems opaque and is not proved so, the threshold must fall by this share.
const MORE_ROOM: f64 = 0.02;
/// With the threshold this share below δ, a proof gets no easier.
const AMPLE_ROOM: f64 = 0.35;
const MOST_NAMES: usize = 20;

impl Engine {
    /// The change is the Euclidean length of each constant's, as a share of its range. `watcher` sees
    /// each repair that is better than the last, before the solvers do.
    pub fn repair(
        &self,
        variants: &Variants,
        ranges: &[Range],
        watcher: &mut dyn FnMut(&Repair),
        stop: Stop,
    ) -> Result<Repair, Error> {
        self.vet_settings(stop)?;
        let space = Space::new(ranges.to_vec(), self.own_values(variants, ranges, stop)?);
        let mut trials = Trials::new(self, variants, &space, watcher, stop.share(SEARCH_SHARE));
        trials.attempt([&space.start; 2], Some(f64::MAX), EFFORTS[0])?;
        if trials.best().is_none() {
            let (threads, until) = (self.threads(), stop.share(ESTIMATE_SHARE));
            let engine = self.beside_others(1);
            let one =
                |point: &Point| engine.excess(variants, &space.values_between(point, point), until);
            let excess = |all: &[Point]| parallel::each(all.len(), threads, |at| one(&all[at]));
            self.report(Event::Stage("estimating where the verdict turns"));
            search(&space, &mut Survey::new(&space, &excess, threads), &mut trials, until)?;
        }
        let mut repair = trials.result()?;
        self.cross_check(&mut repair.found.verdict, stop)?;
        Ok(repair)
    }

    /// What the file has for each name. It refuses ranges that cannot be searched.
    fn own_values(
        &self,
        variants: &Variants,
        ranges: &[Range],
        stop: Stop,
    ) -> Result<Vec<Rational>, Error> {
        if !(1..=MOST_NAMES).contains(&ranges.len()) {
            return Err(Error::Input(format!("a repair varies from 1 to {MOST_NAMES} constants")));
        }
        require_distinct(ranges.iter().map(|range| range.name.as_str()))?;
        let read =
            |values: &[_]| self.read(&variants.source_at(values), variants.delta.as_ref(), 0, stop);
        let numbers = read(&[])?.file.numbers();
        let own = |Range { name, low, high }: &Range| {
            if low >= high {
                return Err(Error::Input(format!(
                    "the range of `{name}` must go from low to high"
                )));
            }
            let is_named = |it: &&Named<Rational>| {
                it.name == *name || it.name.split_once('.').is_some_and(|(_, key)| key == name)
            };
            let found = numbers.iter().find(is_named).map(|number| number.value.clone());
            // The reader refuses a name that is misspelt, or that could mean two numbers.
            read(&[Named { name: name.clone(), value: found.clone().unwrap_or(high.clone()) }])?;
            found.ok_or_else(|| {
                Error::Input(format!(
                    "the file has no number for `{name}` to start from; give one with --set"
                ))
            })
        };
        ranges.iter().map(own).collect()
    }

    /// By how much the threshold seems to exceed δ, as a share of the larger. Infinite if the problem
    /// is refused with these values, or time has run out.
    fn excess(&self, variants: &Variants, values: &[Named<Rational>], stop: Stop) -> f64 {
        let estimate = || {
            let question = (!stop.is_due()).then(|| variants.load(self, values, stop).ok())??;
            let (threshold, delta) =
                (threshold(&question, self.settings.seed, stop)?, question.delta().to_f64());
            Some(match threshold > delta {
                true => 1.0 - delta / threshold,
                false if threshold == 0.0 => -1.0,
                false => threshold / delta - 1.0,
            })
        };
        estimate().unwrap_or(f64::INFINITY)
    }
}

/// The start has been tried, and is not proved opaque. Estimates can be had `until` then.
fn search<'a>(
    space: &'a Space,
    survey: &mut Survey<'a>,
    trials: &mut Trials,
    until: Stop,
) -> Result<(), Error> {
    let at_start = survey.at(space.start.clone());
    let level = if at_start > 0.0 { 0.0 } else { at_start - MORE_ROOM };
    let mut ladder = survey.nearest(level).map(|crossing| {
        let distance = space.distance(&crossing.ray.at(crossing.length));
        trials.estimated_distance = Some(distance).filter(|_| level == 0.0);
        let reach = reach(survey, &crossing, level);
        let reach = if until.is_due() { crossing.ray.end() } else { reach };
        Ladder::from_estimate(space, crossing.ray, crossing.length, reach)
    });
    for effort in EFFORTS {
        if at_start <= 0.0 {
            trials.attempt([&space.start; 2], Some(at_start), effort)?;
        }
        if trials.best().as_ref() == Some(&space.start) || trials.stop.is_due() {
            break;
        }
        if ladder.as_mut().map_or(Ok(false), |it| it.pass(trials, effort))? {
            break;
        }
        if !ladder.as_ref().is_some_and(Ladder::has_proof) {
            look_elsewhere(space, survey, trials, effort)?;
            let is_over = match trials.best().and_then(|best| space.ray_through(&best)) {
                Some(ray) => ladder.insert(Ladder::from_proof(space, ray)).pass(trials, effort)?,
                None => trials.all_leak(),
            };
            if is_over {
                break;
            }
        }
    }
    Ok(())
}

/// How far along the ray a proof keeps getting easier.
fn reach(survey: &mut Survey, Crossing { ray, length }: &Crossing, level: f64) -> f64 {
    let (end, mut past) = (ray.end(), 2.0 * ray.goal(*length));
    let mut deepest = ((length + past).min(end), f64::INFINITY);
    loop {
        let further = (length + past).min(end);
        let excess = survey.at(ray.at(further));
        if excess <= deepest.1 + MORE_ROOM && excess.is_finite() {
            deepest = (further, excess.min(deepest.1));
        }
        if further != deepest.0 || further == end || excess < level - AMPLE_ROOM {
            return deepest.0;
        }
        past *= 3.0;
    }
}

/// Estimates can be wrong, so before giving up it tries the lowest one, the extremes and the way to
/// them, until a point is opaque.
fn look_elsewhere(
    space: &Space,
    survey: &Survey,
    trials: &mut Trials,
    effort: f64,
) -> Result<(), Error> {
    let mut points = space.extremes();
    points.extend(space.extremes().iter().map(|end| between(&space.start, end, 0.5)));
    points.extend(survey.lowest().map(|lowest| lowest.0));
    let excess = |point: &Point| survey.recalled(point).unwrap_or(f64::INFINITY);
    points.sort_by(|a, b| excess(a).total_cmp(&excess(b)));
    let open = trials.all.iter().filter(|it| it.verdict == Verdict::Unknown);
    points.extend(open.map(|trial| trial.point.clone()));
    for point in &points {
        if trials.best().is_some() || trials.stop.is_due() {
            break;
        }
        trials.attempt([point; 2], Some(excess(point)), effort)?;
    }
    Ok(())
}
