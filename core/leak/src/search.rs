//! The search as a whole: which length of run to work on, and when to trouble the prover.

use fastrand::Rng;
use opacert_model::{Problem, Rational};
use opacert_prover::Budget;

use crate::context::Context;
use crate::decoy::RunPair;
use crate::episode::{Episode, Standing};
use crate::reached::ReachedStates;
use crate::system::System;
use crate::trial::{Allowance, Leak, ProofAttempt, ROOM, Record, node_work, try_leak};
use crate::tuning::{GAIN, TIE};

/// The work of one call: about 20 ms.
const SLICE: u64 = 20_000_000;
/// The longest run that is tried. Past `USUAL_STEPS`, each doubling gets half the work.
const MOST_STEPS: usize = 1024;
const USUAL_STEPS: usize = 128;
/// A length is first tried once the shorter ones have had the work of this many of its episodes.
const HEAD_START: u64 = 3;
/// The prover's nodes for a first trial. Each that ends undecided doubles them for its length.
const FIRST_NODES: u64 = 400;
/// The most work for which a leak with little room waits for a better one.
const LONGEST_WAIT: u64 = 1_000_000_000;
/// The prover's branches for a witness, per nominal second.
const NODE_RATE: f64 = 200.0;
/// A length gets this many times less work once longer runs are harder by this factor.
const OUTDONE: u64 = 8;
const CLEARLY_HARDER: f64 = 1.25;
/// Runs of twice the length are clearly harder if they keep their decoys this much further away.
const RISE: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// The secret runs that were tried from scratch.
    pub runs: u64,
    /// The steps of the longest.
    pub steps: usize,
    /// An estimate of the greatest distance at which a run kept all decoys, comparable with δ.
    /// Infinite if a run seems to have no decoy at any distance.
    pub hardest: Option<f64>,
    /// Whether the longest runs were clearly the hardest, and longer ones are allowed.
    pub is_rising: bool,
    /// The likely leaks that the prover could not settle.
    pub undecided: usize,
}

/// The runs of up to `steps` steps that are too long for the level below.
#[derive(Default)]
struct Level {
    steps: usize,
    work: u64,
    hardest: Option<RunPair>,
    /// The hardest run that may leak and awaits a trial.
    suspect: Option<RunPair>,
    trial_work: u64,
    undecided: u32,
}

/// A search for a witness, which is the same for the same seed however it is paced.
pub struct WitnessSearch {
    problem: Problem,
    system: System,
    rng: Rng,
    levels: Vec<Level>,
    /// The episode under way, and its level.
    episode: Option<(usize, Episode)>,
    record: Record,
    reached: ReachedStates,
    /// The work at which the next trial is due: of a clear leak, and of a tie.
    due: [u64; 2],
    failed_ties: u32,
    /// The steps of all episodes together.
    steps_tried: u64,
    progress: Progress,
}

impl WitnessSearch {
    pub fn new(problem: &Problem, seed: u64) -> Self {
        let longest = problem.horizon.unwrap_or(MOST_STEPS).min(MOST_STEPS);
        let doublings = std::iter::successors(Some(0), |steps: &usize| {
            (*steps < longest).then(|| (2 * steps).clamp(1, longest))
        });
        Self {
            problem: problem.clone(),
            system: System::new(problem),
            rng: Rng::with_seed(seed),
            levels: doublings.map(|steps| Level { steps, ..Level::default() }).collect(),
            episode: None,
            record: Record::default(),
            reached: ReachedStates::default(),
            due: [0; 2],
            failed_ties: 0,
            steps_tried: 0,
            progress: Progress::default(),
        }
    }

    /// Does one slice of work, or holds one trial. A trial may be long, so the caller gets to see the
    /// estimate that leads to it first. Only the budget's deadline and its flag are heeded.
    pub fn advance(&mut self, budget: &Budget) -> Option<Leak> {
        if let Some(at) = self.next_suspect().filter(|_| !budget.is_due()) {
            return self.hold_trial(at, None, budget);
        }
        let end = self.system.work() + SLICE;
        while self.system.work() < end && self.play(budget) && self.next_suspect().is_none() {}
        None
    }

    /// Does one slice of work on making runs harder, and proves nothing.
    pub fn explore(&mut self, budget: &Budget) {
        let end = self.system.work() + SLICE;
        while self.system.work() < end && self.play(budget) {}
    }

    /// Goes on at another δ, with all that has been learned.
    pub fn set_delta(&mut self, delta: Rational) {
        self.problem.delta = delta;
        self.record.failures.clear();
        let delta = self.delta();
        for level in &mut self.levels {
            level.suspect = level.hardest.clone().filter(|pair| pair.is_suspect(delta));
        }
    }

    /// Tries to prove a leak at once, from the shortest run so far that seems to show one, in about
    /// so many nominal seconds.
    pub fn prove(&mut self, seconds: f64, budget: &Budget) -> Option<Leak> {
        let delta = self.delta();
        let waiting = self.levels.iter().enumerate();
        let waiting =
            waiting.filter_map(|(at, level)| Some((level.suspect.as_ref()?.nearest() < delta, at)));
        let allowance = Allowance { nodes: (NODE_RATE * seconds) as u64, pivoting: seconds };
        self.hold_trial(waiting.min()?.1, Some(allowance), budget)
    }

    pub fn progress(&self) -> Progress {
        let estimates = self.estimates();
        let is_rising = estimates.split_last().is_some_and(|(longest, shorter)| {
            self.problem.horizon.is_none_or(|horizon| self.progress.steps < horizon)
                && shorter.iter().all(|it| *longest > (1.0 + RISE) * it)
        });
        Progress { hardest: estimates.into_iter().reduce(f64::max), is_rising, ..self.progress }
    }

    /// [`Progress::hardest`] for each range of lengths, from the shortest runs up.
    pub fn estimates(&self) -> Vec<f64> {
        let pairs = self.levels.iter().filter_map(|level| level.hardest.as_ref());
        let estimate =
            |share: f64| if share > 2.0 * GAIN { share * self.system.reach } else { 0.0 };
        pairs.map(|pair| estimate(pair.nearest())).collect()
    }

    /// The work done so far in seconds, as it is counted and not clocked.
    pub fn effort(&self) -> f64 {
        self.system.work() as f64 * 1e-9
    }

    fn delta(&self) -> f64 {
        self.problem.delta.to_f64() / self.system.reach
    }

    /// The level that is furthest behind its share of the work.
    fn next_level(&self) -> usize {
        let per_step =
            self.levels.iter().map(|level| level.work).sum::<u64>() / self.steps_tried.max(1);
        let backlog = |level: &Level| {
            let episode = per_step.max(1) * level.steps as u64;
            (level.work + HEAD_START * episode) * level.steps.div_ceil(USUAL_STEPS).max(1) as u64
        };
        (0..self.levels.len()).min_by_key(|at| backlog(&self.levels[*at])).unwrap_or(0)
    }

    /// Opens an episode or takes one step of it. Returns false if the search must stop.
    fn play(&mut self, budget: &Budget) -> bool {
        let at = self.episode.as_ref().map_or_else(|| self.next_level(), |(at, _)| *at);
        let (delta, before, level) = (self.delta(), self.system.work(), &self.levels[at]);
        let record = level.hardest.as_ref().map_or(0.0, RunPair::hardness);
        let standing =
            Standing { delta, record, known: &self.record.decoys, reached: &self.reached };
        let mut cx = Context { system: &self.system, rng: &mut self.rng, budget };
        self.system.charge(2000);
        let mut finished = None;
        if let Some((_, episode)) = &mut self.episode {
            if !episode.climb(&mut cx, &standing) {
                finished = self.episode.take().map(|(_, episode)| episode.best);
            }
        } else {
            let fewest = at.checked_sub(1).map_or(0, |below| self.levels[below].steps + 1);
            let steps =
                if cx.rng.bool() { level.steps } else { cx.rng.usize(fewest..=level.steps) };
            let model = self.levels[at.saturating_sub(cx.rng.usize(..2))].hardest.as_ref();
            self.episode = Episode::open(&mut cx, steps, model, &standing).map(|it| (at, it));
            self.steps_tried += steps as u64 + 1;
            self.progress.runs += 1;
        }
        if cx.is_stopped() {
            // A decoy that was cut short makes a run look harder than it is.
            self.episode = None;
            return false;
        }
        // A length that no secret run has reached gets less work.
        let is_unreached =
            self.levels[at].hardest.is_none() && self.episode.is_none() && finished.is_none();
        let weight = if is_unreached {
            4
        } else if self.is_outdone(at) {
            OUTDONE
        } else {
            1
        };
        self.levels[at].work += (self.system.work() - before) * weight;
        finished.into_iter().for_each(|pair| self.file(pair));
        true
    }

    /// Whether all runs of up to this length are clearly easier than some longer one.
    fn is_outdone(&self, at: usize) -> bool {
        let record = |level: &Level| level.hardest.as_ref().map_or(0.0, RunPair::nearest);
        let own = self.levels.iter().take(at + 1).map(record).fold(GAIN, f64::max);
        let longer = self.levels.iter().skip(at + 1).map(record);
        longer.filter(|it| it.is_finite()).any(|it| it > CLEARLY_HARDER * own)
    }

    fn file(&mut self, pair: RunPair) {
        let (steps, is_suspect) = (pair.secret.run.steps(), pair.is_suspect(self.delta()));
        self.reached.record(&self.system, &pair.secret.run);
        self.progress.steps = self.progress.steps.max(steps);
        let at = self.levels.partition_point(|level| level.steps < steps);
        let Level { hardest, suspect, .. } = &mut self.levels[at];
        for place in [hardest].into_iter().chain(is_suspect.then_some(suspect)) {
            if place.as_ref().is_none_or(|held| held.hardness() <= pair.hardness()) {
                *place = Some(pair.clone());
            }
        }
    }

    /// The level whose suspect is due for a trial, if any is. Clear leaks go before ties.
    fn next_suspect(&self) -> Option<usize> {
        let (system, delta) = (&self.system, self.delta());
        let waiting = self.levels.iter().enumerate().filter_map(|(at, level)| {
            let suspect = level.suspect.as_ref()?;
            let is_tie = suspect.nearest() <= delta + TIE;
            // With little room a curved run's proof is long, and a harder run may turn up sooner.
            let is_tight = !system.is_affine() && suspect.nearest() < (1.0 + ROOM) * delta;
            let proof = FIRST_NODES * node_work(system, suspect.secret.run.steps());
            let wait = if is_tight { (proof / 4).min(LONGEST_WAIT) } else { 0 };
            let is_due = self.due[usize::from(is_tie)].max(wait) <= system.work();
            is_due.then_some((is_tie, level.trial_work, is_tight, at))
        });
        Some(waiting.min()?.3)
    }

    /// Tries a level's suspect. A failure puts off the next trial by a quarter of its work. Ties
    /// are put off ever longer, since a system that is just opaque is full of them.
    fn hold_trial(
        &mut self,
        at: usize,
        allowance: Option<Allowance>,
        budget: &Budget,
    ) -> Option<Leak> {
        let (delta, before, level) = (self.delta(), self.system.work(), &mut self.levels[at]);
        let pair = level.suspect.take()?;
        let is_tie = pair.nearest() <= delta + TIE;
        let mut cx = Context { system: &self.system, rng: &mut self.rng, budget };
        let nodes = FIRST_NODES << level.undecided.min(20);
        let allowance = allowance.unwrap_or(Allowance { nodes, pivoting: f64::INFINITY });
        match try_leak(&mut cx, &self.problem, &pair, allowance, &mut self.record) {
            ProofAttempt::Proved(leak) => return Some(leak),
            // The run only seemed hard, and must not stand in the way of those that are.
            ProofAttempt::Failed => {
                _ = level.hardest.take_if(|it| !is_tie && it.secret == pair.secret)
            }
            ProofAttempt::Undecided => {
                level.undecided += 1;
                level.suspect = Some(pair);
                self.progress.undecided += usize::from(!is_tie);
            }
        }
        let work = self.system.work() - before;
        self.levels[at].trial_work += work;
        self.failed_ties += u32::from(is_tie);
        let pause =
            if is_tie { work.saturating_mul(1 << self.failed_ties.min(20)) } else { work / 4 };
        self.due[usize::from(is_tie)] = self.system.work().saturating_add(pause);
        None
    }
}
