//! What the weights are chosen to minimise: the worst loss on some runs, plus a price on their size.

use nalgebra::DVector;
use opacert_plant::Run;

use crate::decoy::{Slot, Term};
use crate::rollout::Rollout;

/// Runs within about this share of the worst loss count as the worst too.
const SOFTNESS: f64 = 2e-3;
/// The share of the loss that a weight of its full size must save, at the start and in an input.
const PRICES: (f64, f64) = (2e-3, 6e-3);
/// The price of a weight is rounded off below this size, so that it has a slope everywhere.
const ROUNDED: f64 = 1e-2;
/// No loss is told apart from this one, as a share of δ.
const LEAST_LOSS: f64 = 1e-2;

pub struct Objective<'a, 'b> {
    pub rollout: &'a mut Rollout<'b>,
    /// The worst first.
    pub runs: Vec<&'a Run>,
    pub terms: &'a [Term],
}

impl Objective<'_, '_> {
    pub fn set(&mut self, weights: &DVector<f64>) {
        self.rollout.set_weights(self.terms.iter().zip(weights).map(|(it, by)| it.size * by));
    }

    /// The logarithm of the worst loss, or `None` as soon as that is seen to be above `limit`.
    pub fn worst(&mut self, weights: &DVector<f64>, limit: f64) -> Option<f64> {
        self.set(weights);
        let mut worst = f64::MIN;
        for index in 0..self.runs.len() {
            worst = worst.max((self.rollout.score(self.runs[index]).loss() + LEAST_LOSS).ln());
            if worst > limit {
                // The run that refuses one trial is likely to refuse the next.
                self.runs[..=index].rotate_right(1);
                return None;
            }
        }
        Some(worst)
    }

    pub fn price(&self, weights: &DVector<f64>) -> (f64, DVector<f64>) {
        let (mut total, mut slopes) = (0.0, weights.clone());
        for (term, weight) in self.terms.iter().zip(&mut slopes) {
            let price = if matches!(term.slot, Slot::Input(_)) { PRICES.1 } else { PRICES.0 };
            let size = weight.hypot(ROUNDED);
            (total, *weight) = (total + price * size, price * *weight / size);
        }
        (total, slopes)
    }

    /// With T the softness: T·ln Σ exp(ln(loss)/T) plus the price, and its gradient. `None` as soon
    /// as it is seen to be above `limit`.
    pub fn smooth(&mut self, weights: &DVector<f64>, limit: f64) -> Option<(f64, DVector<f64>)> {
        self.set(weights);
        let (price, slopes) = self.price(weights);
        let (mut worst, mut total, mut gradient) = (f64::MIN, 0.0, DVector::zeros(weights.len()));
        for index in 0..self.runs.len() {
            let run = self.runs[index];
            let score = self.rollout.score(run);
            let loss = score.loss() + LEAST_LOSS;
            if loss.ln() > worst {
                let shrink = ((worst - loss.ln()) / SOFTNESS).exp();
                (worst, total, gradient) = (loss.ln(), total * shrink, gradient * shrink);
                self.runs[..=index].rotate_right(1);
            }
            if worst + price > limit {
                return None;
            }
            let share = ((loss.ln() - worst) / SOFTNESS).exp();
            total += share;
            if share > 1e-3 {
                let own = self.rollout.gradient(run, &score.seeds(), None).weights;
                gradient += DVector::from_vec(own) * (share / loss);
            }
        }
        self.terms.iter().zip(&mut gradient).for_each(|(term, slope)| *slope *= term.size / total);
        Some((worst + SOFTNESS * f64::ln(total) + price, gradient + slopes))
    }
}
