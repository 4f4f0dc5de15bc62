//! The order in which decoys and barriers are tried: the easiest to prove first, then ever larger.

use std::collections::VecDeque;
use std::ops::Range;

use crate::barrier::Shape;
use crate::decoy::{Plan, Score};
use crate::settings::Settings;

/// A search whose decoys are all still shaken off after so many restarts ends early.
const RESTARTS_WITHOUT_A_DECOY: usize = 3;

/// A nearly round set in more dimensions takes too many neurons to prove.
const MOST_ROUNDED: usize = 5;

/// A try at a certificate from one plan.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub source: Source,
    /// The number of restarts so far.
    pub generation: usize,
    /// Whether networks correct the plan, and are trained on runs first.
    pub coached: bool,
    /// Whether they are then trained with the barrier.
    pub together: bool,
    /// Whether the barrier looks at the errors and at the secret run apart.
    pub split: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The certificate that the search was asked to start from.
    Given,
    Plan(usize),
}

pub enum Job {
    Score(usize),
    Try(Attempt),
}

enum Entry {
    Job(Job),
    /// Try the best plan of a range, if it is not lost.
    Best {
        range: Range<usize>,
        split: bool,
    },
    Restart,
}

pub struct Schedule {
    pub plans: Vec<Plan>,
    pub scores: Vec<Option<Score>>,
    /// How often each plan has been tried.
    tries: Vec<usize>,
    agenda: VecDeque<Entry>,
    generation: usize,
    turn: usize,
    /// Whether any decoy has kept up with all the runs.
    pub has_decoy: bool,
}

impl Schedule {
    pub fn new(tiers: [Vec<Plan>; 4], has_given: bool) -> Self {
        let (mut plans, mut agenda) = (Vec::new(), VecDeque::new());
        for generation in (0..2).filter(|_| has_given) {
            let source = Source::Given;
            let attempt = Attempt {
                source,
                generation,
                coached: false,
                together: false,
                split: generation > 0,
            };
            agenda.push_back(Entry::Job(Job::Try(attempt)));
        }
        for tier in tiers {
            let range = plans.len()..plans.len() + tier.len();
            agenda.extend(range.clone().map(|plan| Entry::Job(Job::Score(plan))));
            agenda.push_back(Entry::Best { range: range.clone(), split: false });
            agenda.push_back(Entry::Best { range, split: true });
            plans.extend(tier);
        }
        agenda.push_back(Entry::Restart);
        let (scores, tries) = (vec![None; plans.len()], vec![0; plans.len()]);
        Self { plans, scores, tries, agenda, generation: 0, turn: 0, has_decoy: false }
    }

    /// `None` when the restarts are used up.
    pub fn next(&mut self, settings: &Settings) -> Option<Job> {
        loop {
            match self.agenda.pop_front()? {
                Entry::Job(job) => return Some(job),
                Entry::Best { range, split } => {
                    if let Some(plan) = self.best(range, true) {
                        return Some(Job::Try(Attempt {
                            split,
                            ..self.attempt(plan, false, settings)
                        }));
                    }
                }
                Entry::Restart => self.restart(settings),
            }
        }
    }

    /// Gives the turn of a plan that was shaken off to the next best.
    pub fn replace(&mut self, plan: usize, score: Score, split: bool) {
        self.scores[plan] = Some(score);
        self.agenda.push_front(Entry::Best { range: 0..self.plans.len(), split });
    }

    fn restart(&mut self, settings: &Settings) {
        let most = if self.has_decoy { usize::MAX } else { RESTARTS_WITHOUT_A_DECOY };
        if self.generation >= settings.restarts.min(most) {
            return;
        }
        self.generation += 1;
        for split in [true, false] {
            self.agenda.push_back(Entry::Best { range: 0..self.plans.len(), split });
            if let Some(plan) = self.best(0..self.plans.len(), false) {
                let attempt = self.attempt(plan, true, settings);
                self.agenda.push_back(Entry::Job(Job::Try(attempt)));
            }
        }
        self.agenda.push_back(Entry::Restart);
    }

    /// The plan with the best score, which counts for less each time that it is tried.
    fn best(&self, range: Range<usize>, kept: bool) -> Option<usize> {
        let merit = |plan: usize| match self.scores[plan]? {
            Score::Kept(room) => Some((0.1 + room) * 0.85f64.powi(self.tries[plan] as i32)),
            Score::Lost(_) if kept => None,
            Score::Lost(danger) => {
                Some(0.5 / (1.0 - 20.0 * danger) / (1 + self.tries[plan]) as f64)
            }
        };
        let rated = range.filter_map(|plan| Some((plan, merit(plan)?)));
        rated.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|best| best.0)
    }

    fn attempt(&mut self, plan: usize, coached: bool, settings: &Settings) -> Attempt {
        self.tries[plan] += 1;
        self.turn += 1;
        let (source, generation, turn) = (Source::Plan(plan), self.generation, self.turn);
        let together = settings.together || (coached && turn % 2 == 0);
        Attempt { source, generation, coached, together, split: false }
    }
}

impl Attempt {
    /// The rounds that the barrier may take.
    pub fn rounds(&self) -> usize {
        (120 + 50 * self.generation) / if self.split { 2 } else { 1 }
    }

    pub fn may_be_blind(&self, settings: &Settings) -> bool {
        settings.barrier_layers.is_none() && (self.generation % 3 != 1 || self.split)
    }

    /// The hidden layers of p and of q. They have none at first, which is easier to prove.
    pub fn decoy_layers(&self, settings: &Settings) -> [Vec<usize>; 2] {
        let grown = if self.generation % 2 == 1 || self.generation == 0 {
            Vec::new()
        } else {
            vec![2 * self.generation]
        };
        [&settings.start_layers, &settings.input_layers]
            .map(|fixed| fixed.clone().unwrap_or(grown.clone()))
    }

    pub fn shape(&self, settings: &Settings, errors: usize, arguments: usize) -> Shape {
        let width = (2 * errors + (2 + 2 * self.generation) * (arguments - 1).min(3)).max(2);
        let haste = if self.generation % 2 == 1 { 0.3 } else { 1.0 };
        let largest_view = errors.max(arguments - errors);
        let convex = self.generation % 3 != 2 || self.split;
        let plain =
            Shape { hidden: vec![width], outputs: 1, convex, split: false, spare: 0, haste };
        let spare = 10 + 4 * self.generation;
        match &settings.barrier_layers {
            Some(hidden) if hidden.is_empty() => {
                Shape { hidden: Vec::new(), outputs: width, ..plain }
            }
            Some(hidden) => Shape { hidden: hidden.clone(), ..plain },
            None if self.split && largest_view <= MOST_ROUNDED => {
                let width = 6 * largest_view + 3 + 4 * self.generation;
                // Long steps would scramble the even spread that the neurons begin with.
                Shape { hidden: vec![width], split: true, spare, haste: 0.05, ..plain }
            }
            None => Shape { spare, ..plain },
        }
    }
}
