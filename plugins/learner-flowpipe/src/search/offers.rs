//! Which of the tuned decoys the engine is asked to prove. Each proof costs seconds, so they are few.

use opacert_abi::{Counterexample, Feedback};

use crate::adversary::Effort;
use crate::decoy::Term;
use crate::tail::gap_box;
use crate::tune::{Tuned, Tuner};

/// Margins below this share of δ are left to the learners that find barriers.
const LEAST_MARGIN: f64 = 2e-3;
/// A decoy is offered after one of its kind only with this many times the margin.
const BETTER: f64 = 1.3;
/// A decoy is tuned again if the last attack leaves it less than this share of its margin.
const KEPT: f64 = 0.85;
const MOST_RETUNINGS: usize = 6;
/// With more states, the prover is too slow to find a tail that does better than a given one.
const MOST_WITHOUT_TAIL: usize = 8;

/// The engine wants no more.
pub struct Ended;

pub struct Offers<'a> {
    judge: &'a dyn Fn(String, String) -> Option<Feedback>,
    waiting: Vec<Tuned>,
    /// Those that were neither proved nor refuted.
    undecided: Vec<Tuned>,
    certificates: Vec<String>,
    retunings: usize,
}

impl<'a> Offers<'a> {
    pub fn new(judge: &'a dyn Fn(String, String) -> Option<Feedback>) -> Self {
        Self {
            judge,
            waiting: Vec::new(),
            undecided: Vec::new(),
            certificates: Vec::new(),
            retunings: 0,
        }
    }

    pub fn add(&mut self, tuned: Tuned) {
        self.waiting.push(tuned);
    }

    pub fn has_made_any(&self) -> bool {
        !self.certificates.is_empty()
    }

    /// Offers the best decoy for as long as that has so much margin, after a last attack on it.
    pub fn make(&mut self, tuner: &mut Tuner, enough: f64) -> Result<(), Ended> {
        let enough = enough.max(LEAST_MARGIN);
        while let Some(best) = self.take_best(tuner, enough) {
            let attacked = tuner.attacked(best.form.clone(), Effort::THOROUGH);
            if margin(&attacked) < KEPT * margin(&best) {
                self.retune(tuner, attacked);
            } else if margin(&attacked) < enough {
                self.waiting.push(attacked);
            } else {
                self.offer(tuner, attacked)?;
            }
        }
        Ok(())
    }

    fn take_best(&mut self, tuner: &Tuner, enough: f64) -> Option<Tuned> {
        for list in [&mut self.waiting, &mut self.undecided] {
            list.retain(|it| margin(it) >= LEAST_MARGIN);
            for tuned in list {
                tuned.cost = tuned.cost.max(tuner.adversary.cost(&mut tuner.rollout(&tuned.form)));
            }
        }
        let (undecided, waiting) = (&self.undecided, &mut self.waiting);
        waiting.retain(|it| undecided.iter().all(|other| adds_to(it, other)));
        // Of equals the last is taken, and that should be the earliest.
        let worths = waiting.iter().map(|it| worth(tuner, it)).enumerate().rev();
        let (best, _) = worths.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (margin(&waiting[best]) >= enough).then(|| waiting.remove(best))
    }

    /// Offers a decoy with a tail, if there is one, and then alone.
    fn offer(&mut self, tuner: &mut Tuner, tuned: Tuned) -> Result<(), Ended> {
        let is_large = tuner.ground.plant.states().len() > MOST_WITHOUT_TAIL;
        for has_tail in [true, false] {
            let radii = has_tail.then(|| gap_box(tuner, &tuned.form)).flatten();
            let certificate =
                tuned.form.fixed(&tuner.ground).write(tuner.ground.plant, radii.as_deref());
            if has_tail && radii.is_none() || self.certificates.contains(&certificate) {
                continue;
            }
            self.certificates.push(certificate.clone());
            match (self.judge)(certificate, note(&tuned)) {
                None | Some(Feedback::Accepted) => return Err(Ended),
                // The fault may be the tail's alone.
                Some(Feedback::Refuted(_)) if has_tail => {}
                Some(Feedback::Refuted(points)) => {
                    self.learn(tuner, tuned, &points);
                    return Ok(());
                }
                Some(Feedback::Undecided(_) | Feedback::None) if is_large => break,
                Some(Feedback::Undecided(_) | Feedback::None) => {}
            }
        }
        self.undecided.push(tuned);
        Ok(())
    }

    /// Tunes a refuted decoy again, if a run from where it failed shows why.
    fn learn(&mut self, tuner: &mut Tuner, refuted: Tuned, points: &[Counterexample]) {
        for point in points {
            let states = tuner.ground.plant.problem.states.iter();
            if let Some(start) = states.map(|state| point.value(&state.name)).collect() {
                tuner.adversary.add_start(start);
            }
        }
        let attacked = tuner.attacked(refuted.form, Effort::THOROUGH);
        if attacked.cost >= 1.0 {
            self.retune(tuner, attacked);
        }
    }

    fn retune(&mut self, tuner: &mut Tuner, attacked: Tuned) {
        self.retunings += 1;
        self.waiting.push(match self.retunings <= MOST_RETUNINGS {
            true => tuner.tune(attacked.form.clone(), attacked, false),
            false => attacked,
        });
    }
}

fn note(tuned: &Tuned) -> String {
    let kind = if steers(tuned) { "steers" } else { "copies the inputs" };
    format!("a decoy that {kind}, and needs {}% of δ in simulation", (100.0 * tuned.cost).ceil())
}

fn margin(tuned: &Tuned) -> f64 {
    1.0 - tuned.cost
}

fn steers(tuned: &Tuned) -> bool {
    tuned.form.steering_terms() > 0
}

/// Its margin, less what its terms and its kinks are likely to cost a proof.
fn worth(tuner: &Tuner, tuned: &Tuned) -> f64 {
    let varies = |term: &Term| tuner.ground.graph.as_constant(term.feature).is_none();
    let has_feedback = tuned.form.terms.iter().any(|it| it.input().is_some() && varies(it));
    let steering = if has_feedback { 1.6 } else { 1.0 };
    let (terms, kinks) = (tuned.form.terms.len(), tuned.form.fixed(&tuner.ground).kinks_of_start());
    margin(tuned) / (steering + 0.03 * terms as f64 + 0.1 * kinks as f64)
}

/// Whether a decoy might be proved where another was not: it is much better, or it does not steer.
fn adds_to(tuned: &Tuned, undecided: &Tuned) -> bool {
    margin(tuned) >= BETTER * margin(undecided) || steers(undecided) && !steers(tuned)
}
