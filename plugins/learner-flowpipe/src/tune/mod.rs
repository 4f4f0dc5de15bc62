//! Chooses a decoy's weights to minimise its worst loss, by exchange: it tunes them on the runs that
//! are known, and the adversary adds those that are worse still.

mod descent;
mod objective;
mod selection;

use nalgebra::DVector;
use opacert_synthesis::Meter;

use self::objective::Objective;
use self::selection::with_steepest;
use crate::adversary::{Adversary, Effort};
use crate::decoy::{Form, Ground, Term};
use crate::rollout::Rollout;

const MOST_EXCHANGES: usize = 10;
/// The worst runs that each descent looks at.
const WATCHED: usize = 12;
/// How often terms are added to a form, for as long as they bring the cost below this share.
const MOST_ADDITIONS: usize = 3;
const GAINFUL: f64 = 0.995;
/// A decoy with this cost is not attacked.
const HOPELESS: f64 = 1.5;
/// As a share of a wall's scale.
const MOST_CLEARANCE: f64 = 2e-3;
/// The share of its margin that a decoy gives up for short numbers, and the least share of its loss.
const SLACK: (f64, f64) = (0.04, 2e-3);
/// The exchange ends once the adversary takes no more than this share of the margin, or that of δ.
const SETTLED: (f64, f64) = (0.1, 4e-3);
/// Random changes for each term and in all, where the gradient is not enough.
const TRIALS: (usize, usize) = (24, 200);

#[derive(Clone)]
pub struct Tuned {
    pub form: Form,
    /// On the runs that were known when it was last measured. Below 1 it has followed them all.
    pub cost: f64,
}

impl Tuned {
    /// By its cost, with the price of its weights.
    fn is_better_than(&self, other: &Self) -> bool {
        let priced = |it: &Self| {
            let price = |term: &Term| term.price() * term.weight.abs();
            (it.cost >= 1.0, it.cost.ln() + it.form.terms.iter().map(price).sum::<f64>())
        };
        priced(self) < priced(other)
    }
}

pub struct Tuner<'a> {
    pub ground: Ground<'a>,
    pub adversary: Adversary<'a>,
    pub meter: &'a Meter<'a>,
}

impl<'a> Tuner<'a> {
    pub fn rollout(&self, form: &Form) -> Rollout<'a> {
        Rollout::new(&self.ground, self.meter, form.fixed(&self.ground))
    }

    pub fn measured(&self, form: Form) -> Tuned {
        Tuned { cost: self.adversary.cost(&mut self.rollout(&form)), form }
    }

    pub fn attacked(&mut self, form: Form, effort: Effort) -> Tuned {
        Tuned { cost: self.adversary.attack(&mut self.rollout(&form), effort), form }
    }

    /// The form with those of the terms that help. With `wanders` it also tries weights at random.
    pub fn extend(&mut self, form: Form, terms: &[Term], wanders: bool) -> Tuned {
        let mut best = self.measured(form);
        let steers = terms.iter().any(|term| term.input().is_some());
        for addition in 0..MOST_ADDITIONS {
            let watched = self.watched(&mut self.rollout(&best.form), WATCHED);
            let runs = watched.iter().map(|index| &self.adversary.known[*index]).collect();
            let form = with_steepest(&self.ground, self.meter, runs, &best.form, terms);
            let (has_all, before) = (terms.iter().all(|term| form.has(term)), best.cost);
            best = self.tune(form, best, wanders);
            // Steering moves the worst case to runs that the first terms may not help with.
            let is_stalled = best.cost > GAINFUL * before && (addition > 0 || !steers);
            if has_all || is_stalled || self.meter.is_up() {
                break;
            }
        }
        best
    }

    fn watched(&self, decoy: &mut Rollout, count: usize) -> Vec<usize> {
        self.adversary.ranking(decoy).into_iter().take(count).map(|(index, _)| index).collect()
    }

    /// The best that the exchange reaches from this form's weights, or else `best`.
    pub fn tune(&mut self, mut form: Form, mut best: Tuned, wanders: bool) -> Tuned {
        if form.terms.is_empty() {
            return best;
        }
        let mut open = Rollout::new(&self.ground, self.meter, form.open(&self.ground));
        let mut had_settled = false;
        for _ in (0..MOST_EXCHANGES).take_while(|_| !self.meter.is_up()) {
            let (short, hoped) = self.fit(&mut form, &mut open, wanders);
            // More runs cannot lower the cost, so a decoy that fails and gains nothing is left alone.
            let has_promise = hoped < (GAINFUL * best.cost).clamp(1.0, HOPELESS);
            let found = if has_promise {
                self.attacked(short, Effort::BRIEF)
            } else {
                self.measured(short)
            };
            let (cost, rival) = (found.cost, self.measured(best.form));
            best = if found.is_better_than(&rival) { found } else { rival };
            // An early fit may have been lucky, and have larger weights than all the runs call for.
            let settles = |cost: f64| cost - hoped <= (SETTLED.0 * (1.0 - hoped)).max(SETTLED.1);
            if !has_promise || settles(cost) || had_settled && settles(best.cost) {
                break;
            }
            had_settled = settles(best.cost);
        }
        self.pruned(best)
    }

    /// Without those ways of steering that it can do without.
    pub fn with_fewest_ends(&self, mut tuned: Tuned) -> Tuned {
        let most = tuned.cost * (1.0 + slack(tuned.cost));
        for end in tuned.form.ends() {
            let fewer = self.measured(tuned.form.clone().without(end));
            if fewer.cost <= most {
                tuned = fewer;
            }
        }
        tuned
    }

    /// Without the terms that runs found since its tuning have shown to be of no use.
    fn pruned(&self, Tuned { form, cost }: Tuned) -> Tuned {
        if form.terms.is_empty() {
            return Tuned { form, cost };
        }
        let mut open = Rollout::new(&self.ground, self.meter, form.open(&self.ground));
        let watched = self.watched(&mut self.rollout(&form), 2 * WATCHED);
        let runs = watched.iter().map(|index| &self.adversary.known[*index]).collect();
        let mut objective = Objective { rollout: &mut open, runs, terms: &form.terms };
        let short = objective.shorten(weights(&form), slack(cost));
        let pruned = self.measured(with_weights(&form, &short));
        if pruned.cost <= cost * (1.0 + 2.0 * slack(cost)) { pruned } else { Tuned { form, cost } }
    }

    /// Fits the form's weights to the known runs. Returns it in short numbers, and its loss on those
    /// runs that were watched.
    fn fit(&mut self, form: &mut Form, open: &mut Rollout, wanders: bool) -> (Form, f64) {
        let (mut at, mut rng) = (weights(form), self.adversary.runs.rng.fork());
        // A decoy that only just keeps off a wall on the known runs would pass it on the next.
        for (check, breach) in self.adversary.breaches.range(..open.checks_of_step) {
            open.keep_clear(*check, breach.min(MOST_CLEARANCE));
        }
        let (known, terms) = (&self.adversary.known, &form.terms.clone());
        let mut objective = Objective { rollout: open, runs: Vec::new(), terms };
        let (mut watched, mut loss) = (Vec::new(), 0.0);
        // A descent may trade the watched runs for others, which then join them.
        for _ in 0..MOST_EXCHANGES {
            objective.set(&at);
            let ranking = self.adversary.ranking(objective.rollout);
            if watched.contains(&ranking[0].0)
                || ranking[0].1 <= loss * (1.0 + SLACK.1) && !watched.is_empty()
            {
                break;
            }
            let count = if watched.is_empty() { WATCHED } else { WATCHED / 3 };
            let more: Vec<_> = ranking
                .iter()
                .take(count)
                .map(|it| it.0)
                .filter(|it| !watched.contains(it))
                .collect();
            objective.runs.splice(..0, more.iter().map(|index| &known[*index]));
            watched.extend(more);
            if wanders {
                at = objective.wander(at, &mut rng, (TRIALS.0 * terms.len()).min(TRIALS.1));
            }
            at = objective.descend(at);
            objective.set(&at);
            loss = objective
                .runs
                .iter()
                .map(|run| objective.rollout.score(run).loss())
                .fold(0.0, f64::max);
        }
        form.terms.iter_mut().zip(&at).for_each(|(term, weight)| term.weight = *weight);
        (with_weights(form, &objective.shorten(at, slack(loss))), loss)
    }
}

fn slack(loss: f64) -> f64 {
    (SLACK.0 * (1.0 - loss)).max(SLACK.1)
}

fn weights(form: &Form) -> DVector<f64> {
    DVector::from_iterator(form.terms.len(), form.terms.iter().map(|term| term.weight))
}

/// Terms whose weight is zero are left out.
fn with_weights(form: &Form, weights: &DVector<f64>) -> Form {
    let terms = form.terms.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
    let terms = terms.map(|(term, weight)| Term { weight: *weight, ..*term }).collect();
    Form { terms, ..form.clone() }
}
