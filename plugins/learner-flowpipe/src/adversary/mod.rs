//! Looks for the secret runs that a decoy follows worst, and keeps them for the next decoy.

mod climb;
mod runs;

use std::collections::BTreeMap;

use opacert_plant::{Run, extent};

use self::climb::Aim;
pub use self::runs::Runs;
use crate::decoy::Extents;
use crate::rollout::{Place, Rollout, Score};

/// The random runs to begin with, and how many of them are as long as any run gets.
const FIRST_RUNS: (usize, usize) = (32, 4);
/// The chance per step of a change of input, for one run after another.
const RESTLESSNESS: [f64; 4] = [0.0, 0.04, 0.0, 0.2];
/// The ends at which all states start, and at which all inputs stay. A monotone plant has its worst
/// runs among these, and with many states chance finds none of them.
const CORNERS: [[Option<bool>; 2]; 4] =
    [[Some(false); 2], [Some(false), Some(true)], [Some(true), Some(false)], [Some(true); 2]];
const SHORTEST: usize = 24;
const LONGEST: usize = 1200;
/// A run counts as at its peak from this share of it on.
const NEAR_PEAK: f64 = 0.97;
/// The most runs that one attack adds.
const MOST_LESSONS: usize = 6;
const MOST_KNOWN: usize = 80;
/// How many of the worst runs are changed at random, if the plant jumps.
const MUTATED: usize = 4;
/// A run is kept if its loss is at least this share of the worst, and is not that of another.
const NEAR_WORST: f64 = 0.97;
const SAME: f64 = 1e-4;

/// The number of climbs from random runs, and of random changes to the worst run.
#[derive(Clone, Copy)]
pub struct Effort {
    climbs: usize,
    mutations: usize,
    /// A factor on the length of runs.
    reach: usize,
    /// The longest runs, under inputs that never change. They find the walls that are far off.
    steady: usize,
}

impl Effort {
    pub const BRIEF: Self = Self { climbs: 6, mutations: 16, reach: 1, steady: 0 };
    pub const THOROUGH: Self = Self { climbs: 32, mutations: 120, reach: 3, steady: 8 };
}

pub struct Adversary<'a> {
    pub runs: Runs<'a>,
    /// Random runs, and those that were the worst for some decoy.
    pub known: Vec<Run>,
    /// Enough steps for the gap to pass its peak.
    length: usize,
    /// For each check that a decoy has failed at a wall, how far it has passed that at the most.
    pub breaches: BTreeMap<usize, f64>,
}

impl<'a> Adversary<'a> {
    /// `None` if no secret start is found.
    pub fn new(mut runs: Runs<'a>) -> Option<Self> {
        let draw = |index: usize| {
            let steps = if index < FIRST_RUNS.1 { LONGEST } else { LONGEST / 4 };
            runs.random(steps, RESTLESSNESS[index % RESTLESSNESS.len()])
        };
        let mut known: Vec<Run> = (0..FIRST_RUNS.0).filter_map(draw).collect();
        known.extend(CORNERS.into_iter().filter_map(|ends| runs.steady(LONGEST / 4, ends)));
        (!known.is_empty()).then_some(Self {
            runs,
            known,
            length: SHORTEST,
            breaches: BTreeMap::new(),
        })
    }

    /// Fits the length of runs to the time that a decoy's gap takes to peak under steady inputs.
    pub fn fit_length(&mut self, decoy: &mut Rollout) {
        let worst = self.known.iter().map(|run| decoy.score(run).gap.value).fold(0.0, f64::max);
        let distances = decoy.distances;
        for run in self.known.iter().step_by(2) {
            let (peak, mut first) = (decoy.score(run).gap.value, usize::MAX);
            decoy.follow(run, |place, value| {
                if place.check < distances && value >= NEAR_PEAK * peak {
                    first = first.min(place.step);
                }
            });
            if peak >= 0.5 * worst {
                self.length = self.length.max(first.saturating_mul(3)).min(LONGEST / 3);
            }
        }
        let shorter = self.known.iter_mut().skip(FIRST_RUNS.1);
        shorter.for_each(|run| run.points.truncate(self.length + 1));
    }

    pub fn extents(&self, decoy: &mut Rollout) -> Extents {
        let size = self.runs.plant.states().len();
        let mut gaps = vec![0.0f64; size];
        for run in &self.known {
            decoy.score(run);
            for (secret, own) in run.points.iter().zip(decoy.states.chunks(size)).take(self.length)
            {
                (0..size).for_each(|at| gaps[at] = gaps[at].max((secret[at] - own[at]).abs()));
            }
        }
        let points = || self.known.iter().flat_map(|run| run.points.iter().take(self.length));
        let ranges = (0..size).map(|at| extent(points().map(|point| point[at]))).collect();
        Extents { starts: self.starts(), ranges, gaps }
    }

    /// Adds the run from a start at which a decoy was refuted.
    pub fn add_start(&mut self, start: Vec<f64>) {
        if self.runs.may_start(&start) {
            self.known.push(self.runs.lengthened(Run::starting_at(start), self.length));
        }
    }

    /// The random runs that are as long as any gets.
    pub fn longest(&self) -> &[Run] {
        &self.known[..FIRST_RUNS.1.min(self.known.len())]
    }

    pub fn starts(&self) -> Vec<Vec<f64>> {
        self.known.iter().map(|run| run.points[0].clone()).collect()
    }

    /// The places of the known runs with their losses, the worst first.
    pub fn ranking(&self, decoy: &mut Rollout) -> Vec<(usize, f64)> {
        let mut ranking: Vec<_> =
            self.known.iter().map(|run| decoy.score(run).loss()).enumerate().collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking
    }

    /// The decoy's cost on the known runs.
    pub fn cost(&self, decoy: &mut Rollout) -> f64 {
        self.known.iter().map(|run| decoy.score(run).cost()).fold(0.0, f64::max)
    }

    /// Adds the worst runs that it finds, and returns the decoy's cost on all.
    pub fn attack(&mut self, decoy: &mut Rollout, effort: Effort) -> f64 {
        let (ranking, length) = (self.ranking(decoy), effort.reach * self.length);
        let mut found = Vec::new();
        for (index, _) in ranking.iter().take(effort.climbs / 2) {
            let run = self.runs.lengthened(self.known[*index].clone(), length);
            found.push(self.runs.climb(decoy, run, Aim::Loss));
        }
        let mut walls: Vec<usize> = (decoy.distances..decoy.checks_of_step).collect();
        self.runs.rng.shuffle(&mut walls);
        let distances = (0..decoy.distances).cycle().skip(self.known.len()).take(effort.climbs);
        for check in distances.chain(walls.into_iter().cycle().take(effort.climbs / 2)) {
            found.extend(self.climb_afresh(decoy, length, check));
        }
        let steady = CORNERS.into_iter().chain(std::iter::repeat([None; 2])).take(effort.steady);
        found.extend(steady.filter_map(|ends| self.runs.steady(LONGEST, ends)));
        // Where the plant jumps, the worst run is often at no corner, and no slope leads to it.
        let scattered = if self.runs.has_jumps { effort.mutations } else { 0 };
        found.extend(
            (0..scattered).filter_map(|it| self.runs.random(self.length, RESTLESSNESS[it % 2])),
        );
        let mut found = worst_first(decoy, found);
        let mutated = found.iter().take(if self.runs.has_jumps { MUTATED } else { 1 });
        let mutated = mutated
            .map(|(_, run)| self.runs.mutate(decoy, run.clone(), effort.mutations))
            .collect();
        found.splice(..0, worst_first(decoy, mutated));
        self.keep(found, &ranking);
        self.cost(decoy)
    }

    /// Adds the worst of the runs. Beyond some number they replace those that matter least.
    fn keep(&mut self, found: Vec<(Score, Run)>, ranking: &[(usize, f64)]) {
        let mut losses: Vec<f64> = ranking.iter().map(|(_, loss)| *loss).collect();
        let (worst, most) = (losses[0], losses.len() + MOST_LESSONS);
        let mut spare =
            ranking.iter().rev().map(|(index, _)| *index).filter(|it| *it >= FIRST_RUNS.1);
        for (score, run) in found {
            if score.wall.value > 0.0 {
                let breach = self.breaches.entry(score.wall.place.check).or_default();
                *breach = breach.max(score.wall.value);
            }
            let is_new = losses.iter().all(|it| (it - score.loss()).abs() > SAME * it);
            let matters =
                is_new && score.loss() >= NEAR_WORST * worst || score.cost() > worst.max(1.0);
            if !matters || losses.len() == most {
                continue;
            }
            losses.push(score.loss());
            let run = run.prefix((self.length / 2).max(SHORTEST).max(score.last_step() * 3 / 2));
            self.length = self.length.max(score.gap.place.step.min(LONGEST / 3));
            match spare.next().filter(|_| self.known.len() >= MOST_KNOWN) {
                Some(index) => self.known[index] = run,
                None => self.known.push(run),
            }
        }
    }

    /// Drives a check of a random run up at one step, and then the loss wherever it peaks.
    fn climb_afresh(&mut self, decoy: &mut Rollout, length: usize, check: usize) -> Option<Run> {
        let rng = &mut self.runs.rng;
        let step = (length as f64).powf(rng.f64().sqrt()) as usize;
        let restlessness = RESTLESSNESS[rng.usize(..2)];
        let run = self.runs.random(step, restlessness)?;
        let place = Place { step: run.steps(), check };
        let run = self.runs.climb(decoy, run, Aim::At(place));
        let run = self.runs.lengthened(run, length);
        Some(self.runs.climb(decoy, run, Aim::Loss))
    }
}

fn worst_first(decoy: &mut Rollout, runs: Vec<Run>) -> Vec<(Score, Run)> {
    let mut scored: Vec<_> = runs.into_iter().map(|run| (decoy.score(&run), run)).collect();
    scored.sort_by(|a, b| b.0.loss().total_cmp(&a.0.loss()));
    scored
}
