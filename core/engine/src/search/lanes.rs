//! Whose turn it is.
//!
//! The next turn goes to the lane that is furthest behind its share. With one thread work is counted
//! in nominal seconds, so the order of turns depends on the seed alone; with more, by the clock.

use std::time::{Duration, Instant};

use opacert_outcome::Verdict;

use super::{backlog::Backlog, learning::Learning, pool::Searcher, turn::Candidate};
use crate::{effort, settings::LISTING_LEARNER};

/// The longest that the other threads wait for the first learner's first turn.
const ALONE: Duration = Duration::from_millis(500);

/// The prover's two lanes come first, so that given evidence is judged first. A flowpipe's proof is
/// long by nature, where a barrier that holds out is as often wrong. So the two do not wait in one line.
const BARRIERS: usize = 0;
const FLOWPIPES: usize = 1;

pub struct Lanes {
    lanes: Vec<Lane>,
    /// Those of the prover's lanes.
    backlogs: [Backlog; 2],
    /// The verdict that the search for a leak expects.
    pub likely: Verdict,
    /// Whether an earlier search has ended with a flowpipe, and so no other learner did better.
    pub has_flowpipe_led: bool,
    /// A learner that is favoured as much, until it offers something.
    pub awaited: Option<String>,
    started: Instant,
}

pub struct Lane {
    pub name: String,
    pub turns: usize,
    role: Role,
    /// `None` while it is at work, and once it has retired.
    searcher: Option<Searcher>,
    has_retired: bool,
    /// The threads of the turn under way.
    threads: usize,
    spent: f64,
    /// Each turn's work over the share that the lane then had.
    weighted: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Prover,
    Learner,
    Hunt,
}

impl Lanes {
    pub fn new(likely: Verdict) -> Self {
        let prover = |_| Lane::new("prover", Role::Prover, Searcher::Revisit(None));
        Self {
            lanes: [BARRIERS, FLOWPIPES].map(prover).into(),
            backlogs: Default::default(),
            likely,
            has_flowpipe_led: false,
            awaited: None,
            started: Instant::now(),
        }
    }

    pub fn add_learner(&mut self, name: &str, learning: Learning) {
        self.lanes.push(Lane::new(name, Role::Learner, Searcher::Learn(learning.into())));
    }

    pub fn add_hunt(&mut self) {
        self.lanes.push(Lane::new("leak search", Role::Hunt, Searcher::Hunt(None)));
    }

    /// Puts a candidate in line for a longer look.
    pub fn keep(&mut self, candidate: Candidate) {
        self.backlogs[if candidate.rests_on_flowpipe() { FLOWPIPES } else { BARRIERS }]
            .push(candidate);
    }

    /// The flowpipes whose proofs have been begun and not ended.
    pub fn into_unfinished(mut self) -> Vec<Candidate> {
        std::mem::take(&mut self.backlogs[FLOWPIPES]).into_waiting().collect()
    }

    pub fn spent(&self) -> f64 {
        self.lanes.iter().map(|lane| lane.spent).sum()
    }

    /// The lane that is due, its searcher and its threads, if one of `all_threads` is free.
    pub fn next(&mut self, all_threads: usize) -> Option<(usize, Searcher, usize)> {
        let taken: usize = self.lanes.iter().map(|lane| lane.threads).sum();
        let free = all_threads.checked_sub(taken).filter(|free| *free > 0)?;
        let index = self.ready().min_by(|a, b| self.due_at(*a).total_cmp(&self.due_at(*b)))?;
        // The prover may have the threads that no other lane can use.
        let spare = free.saturating_sub(self.ready().count() - 1).max(1);
        let lane = &mut self.lanes[index];
        let mut searcher = lane.searcher.take()?;
        if let Some(line) = self.backlogs.get_mut(index) {
            searcher = Searcher::Revisit(line.pop().map(Box::new));
        }
        // Turns under way on those threads end soon, and no other begins there.
        let favoured = (3 * all_threads).div_ceil(4);
        let is_favoured =
            index == FLOWPIPES && self.likely == Verdict::Opaque && self.awaited.is_none();
        lane.threads = if is_favoured { favoured } else { 1 };
        Some((index, searcher, spare.max(lane.threads)))
    }

    /// Books a turn of so many seconds on each of its threads. With no searcher, the lane retires.
    pub fn book(&mut self, index: usize, seconds: f64, searcher: Option<Searcher>) -> &Lane {
        let lane = &mut self.lanes[index];
        let is_likely_proof = index == FLOWPIPES && self.likely == Verdict::Opaque;
        let share = match lane.role {
            Role::Prover if is_likely_proof && self.has_flowpipe_led => effort::FAVOUR.powi(2),
            Role::Learner if self.awaited.as_ref() == Some(&lane.name) => effort::FAVOUR.powi(2),
            Role::Prover if is_likely_proof => effort::FAVOUR,
            Role::Hunt if self.likely == Verdict::NotOpaque => effort::FAVOUR,
            _ => 1.0,
        };
        let work = seconds * std::mem::take(&mut lane.threads) as f64;
        lane.spent += work;
        lane.weighted += work / share;
        lane.turns += 1;
        self.awaited.take_if(|it| searcher.is_none() && *it == lane.name);
        (lane.has_retired, lane.searcher) = (searcher.is_none(), searcher);
        lane
    }

    /// The learner that the next look at a flowpipe waits for, if there is one. It seeks a proof of
    /// another kind, and soon has one or gives up, so a long look must not hold it up.
    fn waited_for(&self) -> Option<usize> {
        let (_, look) = self.backlogs[FLOWPIPES].due().filter(|_| !self.has_flowpipe_led)?;
        let learner =
            self.lanes.iter().position(|it| it.name == LISTING_LEARNER && !it.has_retired)?;
        let spent = self.lanes[learner].spent.max(effort::FIRST_FLOWPIPE_LOOK);
        (look > effort::FAVOUR * spent).then_some(learner)
    }

    /// A learner that is waited for also takes the turns of the flowpipes.
    fn due_at(&self, index: usize) -> f64 {
        let (lane, earlier) = (&self.lanes[index], &self.lanes[..index]);
        let ahead = earlier.iter().filter(|it| lane.is_learner() && it.is_learner());
        let own =
            lane.weighted + effort::HEAD_START * ahead.filter(|it| !it.has_retired).count() as f64;
        if self.waited_for() == Some(index) { own.min(self.lanes[FLOWPIPES].weighted) } else { own }
    }

    /// The lanes that could take a turn now.
    fn ready(&self) -> impl Iterator<Item = usize> {
        // The first learner's first turn often decides, and any other would only have to be stopped.
        let alone = self.lanes.iter().position(Lane::is_learner);
        let alone = alone.filter(|it| self.lanes[*it].turns == 0 && self.started.elapsed() < ALONE);
        let has_work = move |index: &usize| match self.backlogs.get(*index) {
            Some(_) if *index == FLOWPIPES && self.waited_for().is_some() => false,
            Some(line) => !line.is_empty(),
            None => alone.is_none_or(|it| it == *index),
        };
        (0..self.lanes.len()).filter(has_work).filter(|index| self.lanes[*index].searcher.is_some())
    }
}

impl Lane {
    fn new(name: &str, role: Role, searcher: Searcher) -> Self {
        Self {
            name: name.into(),
            turns: 0,
            role,
            searcher: Some(searcher),
            has_retired: false,
            threads: 0,
            spent: 0.0,
            weighted: 0.0,
        }
    }

    fn is_learner(&self) -> bool {
        self.role == Role::Learner
    }
}
