//! Adds neurons to a barrier whose training has stalled, and removes those that do nothing.

use fastrand::Rng;

use super::Barrier;
use super::data::Sample;
use super::loss::Term;
use crate::numbers::{bell, dot, greatest, length, pick};

const CANDIDATES: usize = 64;

impl Barrier {
    /// Adds, with no weight yet, the one of some random neurons that would lower the loss fastest.
    /// Each bends near a sample that has a loss.
    pub fn grow(&mut self, samples: &[Sample], terms: &[Term], rng: &mut Rng) {
        let faults: Vec<(&Sample, &Term)> =
            samples.iter().zip(terms).filter(|(_, term)| term.excess > 0.0).collect();
        if faults.is_empty() {
            return;
        }
        let (mut neurons, bias) = self.net.hidden_neurons();
        let candidate = |_| {
            let (sample, _) = pick(rng, &faults);
            let (like, noise) = (pick(rng, &neurons), *pick(rng, &[0.2, 0.5, 3.0]));
            let norm = length(&like.0[..sample.now.len()]).max(1e-9);
            let mut neuron: Vec<f64> =
                like.0[..sample.now.len()].iter().map(|w| w / norm + noise * bell(rng)).collect();
            let norm = length(&neuron);
            neuron.iter_mut().for_each(|weight| *weight /= norm);
            neuron.push(0.5 * rng.f64() - dot(&neuron, &sample.now));
            neuron
        };
        let mut candidates: Vec<Vec<f64>> = (0..CANDIDATES).map(candidate).collect();
        let relief = |neuron: &Vec<f64>| {
            let value = |at: &[f64]| (dot(neuron, at) + neuron[neuron.len() - 1]).max(0.0);
            let slopes = faults.iter().map(|(sample, term)| {
                term.now * value(&sample.now) + term.next * value(&sample.next)
            });
            // A neuron that is on at many samples would also disturb many that are in order.
            let reach: f64 =
                samples.iter().step_by(16).map(|sample| value(&sample.now).min(2.0)).sum();
            -slopes.sum::<f64>() / (5.0 + reach)
        };
        let (best, _) = greatest(candidates.iter().map(relief)).unwrap_or_default();
        neurons.push((candidates.swap_remove(best), 0.0));
        self.net = crate::network::Net::shallow(&neurons, bias);
    }

    /// Removes the neurons that have no weight. Each would only cost the proof a case.
    pub fn prune(&mut self) {
        let (mut neurons, bias) = self.net.hidden_neurons();
        neurons.retain(|(_, weight)| *weight != 0.0);
        if !neurons.is_empty() {
            self.net = crate::network::Net::shallow(&neurons, bias);
        }
    }
}
