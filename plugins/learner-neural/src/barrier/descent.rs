//! Adam on the samples, a few steps at a time on those that are nearest to having a loss.

use super::Barrier;
use super::data::{Kind, Sample};
use super::loss::{Term, arguments, teach_barrier, terms, train_decoy};
use crate::correction::Optimisers;
use crate::network::Trainer;
use crate::pair::PairSystem;
use crate::settings::Settings;

const MOST_SAMPLES: usize = 4000;
const WORKING_SAMPLES: usize = 256;
/// A round picks the working samples so many times, and takes so many steps on them each time.
const PASSES: usize = 8;
const STEPS: usize = 20;

pub struct Descent {
    pub samples: Vec<Sample>,
    /// The samples that were nearest to having a loss at the end of the last round.
    pub worst: Vec<usize>,
    pub loss: f64,
    pub settings: Settings,
    trainer: Trainer,
    /// Present if the decoy's networks are trained with the barrier.
    optimisers: Option<Optimisers>,
    rate: f64,
    first_rate: f64,
}

impl Descent {
    pub fn new(barrier: &Barrier, together: bool, rate: f64, settings: &Settings) -> Self {
        Self {
            samples: Vec::new(),
            worst: Vec::new(),
            loss: 0.0,
            settings: settings.clone(),
            trainer: Trainer::new(&barrier.net, settings.backend),
            optimisers: together.then(Optimisers::new),
            rate,
            first_rate: rate,
        }
    }

    pub fn trains_decoy(&self) -> bool {
        self.optimisers.is_some()
    }

    /// Begins afresh after the barrier's shape has changed.
    pub fn reset(&mut self, barrier: &Barrier) {
        self.trainer = Trainer::new(&barrier.net, self.settings.backend);
        self.rate = self.first_rate;
    }

    pub fn terms(&self, barrier: &Barrier) -> Vec<Term> {
        terms(&self.samples, &arguments(&self.samples, barrier), barrier, &self.settings)
    }

    /// Leaves the barrier at the least loss that it saw, and slows down if that was the first.
    pub fn round(&mut self, barrier: &mut Barrier, system: &mut PairSystem) {
        self.forget(barrier);
        let passes = if self.trains_decoy() { 2 } else { PASSES };
        let mut batch = arguments(&self.samples, barrier);
        let mut best = (f64::INFINITY, 0, Vec::new());
        for pass in 0..=passes {
            let terms = terms(&self.samples, &batch, barrier, &self.settings);
            let loss = terms.iter().map(Term::loss).sum();
            self.worst = worst(&terms, WORKING_SAMPLES);
            if loss < best.0 || self.trains_decoy() || pass == 0 {
                best = (loss, pass, barrier.net.parameters.clone());
            }
            if pass == passes || loss == 0.0 {
                break;
            }
            self.steps(barrier, system);
            if self.trains_decoy() {
                let frame = &mut barrier.coordinates.frame;
                self.samples.iter_mut().for_each(|sample| sample.refresh(system, frame));
                batch = arguments(&self.samples, barrier);
            }
        }
        let factor = match best {
            (0.0, ..) => 1.0,
            _ if self.trains_decoy() => 0.98,
            (_, 0, _) => 0.8,
            _ => 1.1,
        };
        self.rate = (factor * self.rate).clamp(0.02 * self.first_rate, self.first_rate);
        (self.loss, _, barrier.net.parameters) = best;
    }

    fn steps(&mut self, barrier: &mut Barrier, system: &mut PairSystem) {
        let mut working: Vec<Sample> =
            self.worst.iter().map(|i| self.samples[*i].clone()).collect();
        let mut batch = arguments(&working, barrier);
        for _ in 0..if self.trains_decoy() { STEPS / 2 } else { STEPS } {
            let terms = terms(&working, &batch, barrier, &self.settings);
            teach_barrier(&working, &terms, barrier.net.outputs(), &mut self.trainer);
            if let Some(optimisers) = &mut self.optimisers {
                let (rate, settings) = (0.2 * self.rate, &self.settings);
                train_decoy((&working, &terms), barrier, (system, optimisers), rate, settings);
                let frame = &mut barrier.coordinates.frame;
                working.iter_mut().for_each(|sample| sample.refresh(system, frame));
                batch = arguments(&working, barrier);
            }
            self.trainer.step(&mut barrier.net, self.rate);
            barrier.project();
        }
    }

    /// Drops the easiest of the samples that attacks found, if there are too many.
    fn forget(&mut self, barrier: &Barrier) {
        if self.samples.len() > MOST_SAMPLES {
            let kept = worst(&self.terms(barrier), MOST_SAMPLES / 2);
            let samples = std::mem::take(&mut self.samples).into_iter().enumerate();
            let is_kept = |(index, sample): &(usize, Sample)| {
                matches!(sample.kind, Kind::Start | Kind::Reached)
                    || kept.binary_search(index).is_ok()
            };
            self.samples = samples.filter(is_kept).map(|(_, sample)| sample).collect();
        }
    }
}

/// The positions, ascending, of so many terms with the greatest excess.
fn worst(terms: &[Term], count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..terms.len()).collect();
    if order.len() > count {
        let by_excess =
            |a: &usize, b: &usize| terms[*b].excess.total_cmp(&terms[*a].excess).then(a.cmp(b));
        order.select_nth_unstable_by(count, by_excess);
        order.truncate(count);
        order.sort_unstable();
    }
    order
}
