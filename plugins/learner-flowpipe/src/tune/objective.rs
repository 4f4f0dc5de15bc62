//! What the weights are chosen to minimise: the worst loss on some runs, plus a price on their size.

use nalgebra::DVector;
use opacert_plant::Run;

use crate::decoy::Term;
use crate::rollout::Rollout;

/// Runs within about this share T of the worst loss count as the worst too. So those that can be
/// helped are kept clear of it, which leaves the adversary less to find and the proof more room.
const SOFTNESS: f64 = 8e-3;
/// A run with a smaller share in the soft maximum is left out of the gradient.
const NEGLIGIBLE: f64 = 1e-3;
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
        self.rollout.set_weights(self.terms.iter().zip(weights).map(|(it, by)| it.factor(*by).0));
    }

    /// The soft maximum T·ln Σ exp(ln(loss)/T), or `None` if that is above `limit`.
    pub fn worst(&mut self, weights: &DVector<f64>, limit: f64) -> Option<f64> {
        self.soft_maximum(weights, limit, false).map(|(value, _)| value)
    }

    pub fn price(&self, weights: &DVector<f64>) -> (f64, DVector<f64>) {
        let (mut total, mut slopes) = (0.0, weights.clone());
        for (term, weight) in self.terms.iter().zip(&mut slopes) {
            let (price, size) = (term.price(), weight.hypot(ROUNDED));
            (total, *weight) = (total + price * size, price * *weight / size);
        }
        (total, slopes)
    }

    /// The same plus the price, and its gradient.
    pub fn smooth(&mut self, weights: &DVector<f64>, limit: f64) -> Option<(f64, DVector<f64>)> {
        let (price, slopes) = self.price(weights);
        let (value, gradient) = self.soft_maximum(weights, limit - price, true)?;
        Some((value + price, gradient + slopes))
    }

    fn soft_maximum(
        &mut self,
        weights: &DVector<f64>,
        limit: f64,
        with_gradient: bool,
    ) -> Option<(f64, DVector<f64>)> {
        self.set(weights);
        let (mut worst, mut total, mut gradient) = (f64::MIN, 0.0, DVector::zeros(weights.len()));
        for index in 0..self.runs.len() {
            let run = self.runs[index];
            let score = self.rollout.score(run);
            let loss = score.loss() + LEAST_LOSS;
            if loss.ln() > worst {
                let shrink = ((worst - loss.ln()) / SOFTNESS).exp();
                (worst, total, gradient) = (loss.ln(), total * shrink, gradient * shrink);
                // The run that refuses one trial is likely to refuse the next.
                self.runs[..=index].rotate_right(1);
            }
            let share = ((loss.ln() - worst) / SOFTNESS).exp();
            total += share;
            if worst + SOFTNESS * f64::ln(total) > limit {
                return None;
            } else if with_gradient && share > NEGLIGIBLE {
                let own = self.rollout.gradient(run, &score.seeds(), None).weights;
                gradient += DVector::from_vec(own) * (share / loss);
            }
        }
        for ((term, weight), slope) in self.terms.iter().zip(weights).zip(&mut gradient) {
            *slope *= term.factor(*weight).1 / total;
        }
        Some((worst + SOFTNESS * f64::ln(total), gradient))
    }
}
