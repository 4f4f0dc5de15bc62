//! Tunes the families in one subproblem, and gives the most work to the decoys with the most margin.

use std::cmp::Reverse;

use crate::decoy::{Cost, Decoy, Member, Tuned};
use crate::solution::Solution;
use crate::subproblem::Subproblem;
use crate::toolbox::{BarrierFinder, Failure, Refutation, Toolbox};

/// How often a family is tuned again after a run has defeated its decoy.
const MOST_LESSONS: usize = 6;

/// The slices of work for the best decoy's barrier in round 0, and the fewest that are of use.
const FIRST_SLICES: f64 = 8.0;
const LEAST_SLICES: f64 = 4.0;
/// Margins are compared in steps of this size, so that noise does not rank a dear decoy first.
const MARGIN_STEP: f64 = 1e-4;

/// How hard the families are tried.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The work doubles with each round. Each half of a cut is a round behind the whole.
    pub round: i32,
    /// A factor on the work for each barrier.
    pub factor: f64,
    pub is_last_resort: bool,
}

impl Effort {
    fn affords(self, cost: Cost) -> bool {
        cost == Cost::Low || cost == Cost::Medium && self.round >= 0 || self.round > 0
    }

    fn best_share(self) -> f64 {
        (FIRST_SLICES * 2f64.powi(self.round)).max(2.0 * LEAST_SLICES)
    }

    /// The work for the best decoy's barrier.
    pub fn most_slices(self) -> f64 {
        self.best_share() * self.factor
    }

    /// The n-th best decoy gets about 1/n of the best one's work, or none if that is too little.
    /// After round 0 a first try is short, since most barriers are found quickly or not at all.
    fn slices(self, rank: usize, attempt: &Attempt) -> f64 {
        let share = self.best_share() / (rank + 1).next_power_of_two() as f64;
        let slices = if attempt.is_new() && self.round > 0 { LEAST_SLICES } else { share };
        if share < LEAST_SLICES { 0.0 } else { slices * self.factor }
    }
}

struct Attempt {
    member: Member,
    /// The slices with which it was last left unfinished. Infinite once it is given up.
    tried_with: f64,
    /// `None` until it is tuned, and again once a run has defeated it.
    decoy: Option<Decoy>,
    margin: f64,
    lessons: usize,
    finder: Box<dyn BarrierFinder>,
}

impl Attempt {
    fn is_new(&self) -> bool {
        self.tried_with == 0.0
    }

    fn is_untuned(&self) -> bool {
        self.decoy.is_none() && self.tried_with.is_finite()
    }

    /// Whether its decoy follows all the runs, and more work might find its barrier.
    fn is_promising(&self) -> bool {
        self.decoy.is_some() && self.tried_with.is_finite()
    }
}

pub struct Synthesis<'a> {
    pub subproblem: Subproblem<'a>,
    attempts: Vec<Attempt>,
    /// The attempt whose solution was last handed out.
    current: usize,
    /// The decoy that has done best on the runs, whether or not it has followed them all.
    best: Option<Tuned>,
}

impl<'a> Synthesis<'a> {
    pub fn new(subproblem: Subproblem<'a>, toolbox: &Toolbox, given: Option<Decoy>) -> Self {
        let given = given.map(|decoy| {
            Member::new("the given decoy", Cost::Low, move |_, _| Some(decoy.clone()))
        });
        let mut members: Vec<Member> = given.into_iter().chain(toolbox.members.clone()).collect();
        members.sort_by_key(|member| member.cost);
        let attempt = |member| Attempt {
            member,
            tried_with: 0.0,
            decoy: None,
            margin: 0.0,
            lessons: 0,
            finder: (toolbox.barriers)(),
        };
        Self {
            subproblem,
            attempts: members.into_iter().map(attempt).collect(),
            current: 0,
            best: None,
        }
    }

    /// A solution, and what kind it is.
    pub fn solve(&mut self, effort: Effort) -> Option<(Solution, String)> {
        while !self.subproblem.meter.is_up() {
            let ranking = self.ranking();
            // A decoy that takes the lead is tried at once, so easy problems tune few families.
            let has_new_lead = ranking.first().is_some_and(|best| self.attempts[*best].is_new());
            let is_due = |it: &Attempt| it.is_untuned() && effort.affords(it.member.cost);
            let untuned = self.attempts.iter().position(is_due);
            if let Some(index) = untuned.filter(|_| !has_new_lead) {
                self.tune(index);
                continue;
            }
            let (index, slices) = ranking
                .into_iter()
                .enumerate()
                .map(|(rank, index)| (index, effort.slices(rank, &self.attempts[index])))
                .filter(|(index, slices)| self.attempts[*index].tried_with < *slices)
                .min_by_key(|(index, _)| !self.attempts[*index].is_new())?;
            if let Some(solution) = self.attempt(index, slices) {
                self.current = index;
                return Some((solution, self.attempts[index].member.name.clone()));
            }
        }
        None
    }

    /// The decoys that follow all the runs: those that need no barrier, and then by margin for cost.
    fn ranking(&self) -> Vec<usize> {
        let is_open = |index: &usize| self.attempts[*index].is_promising();
        let mut ranking: Vec<usize> = (0..self.attempts.len()).filter(is_open).collect();
        ranking.sort_by_key(|index| {
            let Attempt { member, margin, .. } = &self.attempts[*index];
            let worth = margin / 2f64.powi(member.cost as i32);
            Reverse((member.holds_everywhere, (worth / MARGIN_STEP).round() as i64))
        });
        ranking
    }

    fn tune(&mut self, index: usize) {
        let attempt = &mut self.attempts[index];
        match attempt.member.tuned(&mut self.subproblem, &mut self.best) {
            Some((decoy, margin)) => (attempt.decoy, attempt.margin) = (Some(decoy), margin),
            None => attempt.tried_with = f64::INFINITY,
        }
    }

    fn attempt(&mut self, index: usize, slices: f64) -> Option<Solution> {
        let decoy = self.attempts[index].decoy.take()?;
        let is_known =
            self.attempts.iter().any(|it| it.decoy.as_ref() == Some(&decoy) && !it.is_new());
        let (subproblem, attempt) = (&mut self.subproblem, &mut self.attempts[index]);
        if is_known {
            attempt.tried_with = f64::INFINITY;
            return None;
        }
        let everywhere = attempt.member.holds_everywhere;
        let outcome =
            subproblem.meter.within(slices, || attempt.finder.find(subproblem, &decoy, everywhere));
        attempt.decoy = Some(decoy);
        match outcome {
            Ok(solution) => return Some(solution),
            Err(Failure::Unfinished) => attempt.tried_with = slices,
            Err(Failure::Stuck) => attempt.tried_with = f64::INFINITY,
            Err(Failure::Defeated(run)) => {
                subproblem.runs.push(run);
                (attempt.decoy, attempt.lessons) = (None, attempt.lessons + 1);
                if attempt.lessons > MOST_LESSONS {
                    attempt.tried_with = f64::INFINITY;
                }
            }
        }
        None
    }

    pub fn has_promise(&self) -> bool {
        self.attempts.iter().any(Attempt::is_promising)
    }

    pub fn has_decoy(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.decoy.is_some())
    }

    /// The last solution fails at these points.
    pub fn refuted(&mut self, refutations: &[&Refutation]) {
        self.subproblem.hints.extend(refutations.iter().map(|it| it.point.clone()));
        let attempt = &mut self.attempts[self.current];
        if !attempt.finder.refuted(refutations) {
            attempt.tried_with = f64::INFINITY;
        }
    }

    /// The last solution was not proved.
    pub fn undecided(&mut self, obligations: &[String]) {
        let attempt = &mut self.attempts[self.current];
        if !attempt.finder.undecided(obligations) {
            attempt.tried_with = f64::INFINITY;
        }
    }
}
