//! Adds neurons to a barrier whose training has stalled, and removes those that do nothing.

use fastrand::Rng;

use super::Barrier;
use super::data::Sample;
use super::first_guess::normalised;
use super::loss::Term;
use crate::network::{Net, Neuron};
use crate::numbers::{bell, dot, greatest, pick};

const CANDIDATES: usize = 64;

impl Barrier {
    /// Adds, with no weight yet, those of some random neurons that would lower the loss fastest.
    pub fn grow(&mut self, count: usize, samples: &[Sample], terms: &[Term], rng: &mut Rng) {
        let faults: Vec<(&Sample, &Term)> =
            samples.iter().zip(terms).filter(|(_, term)| term.excess > 0.0).collect();
        if faults.is_empty() {
            return;
        }
        let relief = |neuron: &Neuron| {
            let own = faults.iter().filter(|(_, term)| term.output == neuron.head);
            let slopes = own.map(|(sample, term)| {
                term.now * neuron.at(&sample.now) + term.next * neuron.at(&sample.next)
            });
            // A neuron that is on at many samples would also disturb many that are in order.
            let reach = samples.iter().step_by(16).map(|sample| neuron.at(&sample.now).min(2.0));
            -slopes.sum::<f64>() / (5.0 + reach.sum::<f64>())
        };
        let (mut neurons, biases) = self.net.taken_apart(&self.heads);
        let known = neurons.clone();
        // One that has no weight would only cost the proof a case.
        neurons.retain(|neuron| neuron.weight != 0.0);
        for _ in 0..count {
            let candidate = |_| {
                let (sample, term) = pick(rng, &faults);
                self.bending_near(&sample.now, term.output, &known, rng)
            };
            let mut candidates: Vec<Neuron> = (0..CANDIDATES).map(candidate).collect();
            let (best, _) = greatest(candidates.iter().map(relief)).unwrap_or_default();
            neurons.push(candidates.swap_remove(best));
        }
        self.heads = neurons.iter().map(|neuron| neuron.head).collect();
        self.net = Net::shallow(&neurons, &biases);
    }

    /// A neuron that is just on at the point, and more or less like a known one.
    fn bending_near(&self, point: &[f64], head: usize, known: &[Neuron], rng: &mut Rng) -> Neuron {
        let view = self.views[head].clone();
        let like = normalised(pick(rng, known).inner[view.clone()].to_vec());
        let noise = *pick(rng, &[0.2, 0.5, 3.0]);
        let mut inner = vec![0.0; point.len() + 1];
        let normal = normalised(like.iter().map(|weight| weight + noise * bell(rng)).collect());
        inner[view].copy_from_slice(&normal);
        inner[point.len()] = 0.5 * rng.f64() - dot(&inner, point);
        Neuron { inner, head, weight: 0.0 }
    }
}
