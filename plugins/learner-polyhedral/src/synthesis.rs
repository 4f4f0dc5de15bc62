//! Tries the families in one subproblem, and remembers what became of each.

use crate::decoy::{Decoy, DecoyFamily};
use crate::invariant::{Failure, Request, Style, complete};
use crate::solution::Solution;
use crate::subproblem::Subproblem;

/// How often a family is tuned again after a run has defeated its decoy.
const MOST_LESSONS: usize = 6;
/// How often the engine may refute the certificates of one family.
const MOST_REFUTATIONS: usize = 8;

/// How hard a family is tried.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The work for one decoy's barrier, in the meter's slices.
    pub slices: f64,
    pub most_cuts: usize,
    /// How many decoys of one subproblem get that work.
    pub most_decoys: usize,
    pub is_last_resort: bool,
}

enum Source {
    DecoyFamily(DecoyFamily),
    /// A decoy from an earlier certificate.
    Given(Decoy),
}

struct Attempt {
    source: Source,
    tier: usize,
    /// The slices with which it was last left unfinished. Infinite once it is given up.
    tried_with: f64,
    decoy: Option<Decoy>,
    lessons: usize,
    refutations: usize,
    style: Style,
}

pub struct Synthesis<'a> {
    pub subproblem: Subproblem<'a>,
    attempts: Vec<Attempt>,
    /// The attempt whose solution was last handed out.
    current: usize,
}

impl<'a> Synthesis<'a> {
    pub fn new(subproblem: Subproblem<'a>, given: Option<Decoy>) -> Self {
        let families = DecoyFamily::tiers().into_iter().enumerate().flat_map(|(tier, families)| {
            families.into_iter().map(move |family| (Source::DecoyFamily(family), tier))
        });
        let sources = given.map(|decoy| (Source::Given(decoy), 0)).into_iter().chain(families);
        let attempt = |(source, tier)| Attempt {
            source,
            tier,
            tried_with: 0.0,
            decoy: None,
            lessons: 0,
            refutations: 0,
            style: Style::Short,
        };
        Self { subproblem, attempts: sources.map(attempt).collect(), current: 0 }
    }

    /// A solution from the families up to a tier, and what kind it is.
    pub fn solve(&mut self, tier: usize, effort: Effort) -> Option<(Solution, String)> {
        let meter = self.subproblem.meter;
        for index in 0..self.attempts.len() {
            let worked_on = self.attempts[..index]
                .iter()
                .filter(|attempt| (effort.slices..f64::INFINITY).contains(&attempt.tried_with))
                .count();
            while worked_on < effort.most_decoys
                && self.attempts[index].tier <= tier
                && self.attempts[index].tried_with < effort.slices
                && !meter.is_up()
            {
                if let Some(solution) = self.attempt(index, effort) {
                    self.current = index;
                    return Some(match &self.attempts[index].source {
                        Source::DecoyFamily(family) => (solution, family.to_string()),
                        Source::Given(_) => (solution, "the given decoy".into()),
                    });
                }
            }
        }
        None
    }

    fn attempt(&mut self, index: usize, effort: Effort) -> Option<Solution> {
        let (subproblem, attempt) = (&mut self.subproblem, &self.attempts[index]);
        let everywhere =
            matches!(attempt.source, Source::DecoyFamily(family) if family.holds_everywhere());
        let decoy = attempt.decoy.clone().or_else(|| match &attempt.source {
            Source::DecoyFamily(family) => family.decoy(subproblem),
            Source::Given(decoy) => (attempt.lessons == 0).then(|| decoy.clone()),
        });
        let is_known = self.attempts[..index]
            .iter()
            .any(|earlier| earlier.decoy == decoy && earlier.tried_with > 0.0);
        let attempt = &mut self.attempts[index];
        let Some(decoy) = decoy.filter(|_| !is_known) else {
            attempt.tried_with = f64::INFINITY;
            return None;
        };
        let request = Request { everywhere, style: attempt.style, most_cuts: effort.most_cuts };
        let outcome =
            subproblem.meter.within(effort.slices, || complete(subproblem, &decoy, request));
        attempt.decoy = Some(decoy);
        match outcome {
            Ok(solution) => return Some(solution),
            Err(Failure::Unfinished) => attempt.tried_with = effort.slices,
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

    /// Whether some decoy up to a tier follows all the runs, and more work might find its barrier.
    pub fn has_promise(&self, tier: usize) -> bool {
        self.attempts.iter().any(|attempt| {
            attempt.tier <= tier && attempt.decoy.is_some() && attempt.tried_with.is_finite()
        })
    }

    /// The last solution fails at these points.
    pub fn refuted(&mut self, points: Vec<Vec<f64>>) {
        self.subproblem.hints.extend(points);
        let attempt = &mut self.attempts[self.current];
        attempt.refutations += 1;
        if attempt.refutations > MOST_REFUTATIONS {
            attempt.tried_with = f64::INFINITY;
        }
    }

    /// The last solution was not proved.
    pub fn undecided(&mut self) {
        let attempt = &mut self.attempts[self.current];
        match attempt.style.next() {
            Some(style) => attempt.style = style,
            None => attempt.tried_with = f64::INFINITY,
        }
    }
}
