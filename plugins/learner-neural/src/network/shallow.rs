//! Networks with one hidden layer, as lists of neurons that can be added to.

use fastrand::Rng;

use super::Net;
use crate::numbers::dot;

/// A hidden neuron that feeds one output.
#[derive(Clone, Debug)]
pub struct Neuron {
    /// Its weights, and then its bias.
    pub inner: Vec<f64>,
    pub head: usize,
    /// Its weight in that output.
    pub weight: f64,
}

impl Neuron {
    pub fn at(&self, arguments: &[f64]) -> f64 {
        (dot(&self.inner, arguments) + self.inner[self.inner.len() - 1]).max(0.0)
    }
}

impl Net {
    /// One output for each bias.
    pub fn shallow(neurons: &[Neuron], biases: &[f64]) -> Self {
        let inputs = neurons[0].inner.len() - 1;
        let mut net = Self::new(inputs, &[neurons.len()], biases.len(), &mut Rng::with_seed(0));
        net.parameters = neurons.iter().flat_map(|neuron| neuron.inner.clone()).collect();
        for (head, bias) in biases.iter().enumerate() {
            let weights = neurons.iter().map(|it| if it.head == head { it.weight } else { 0.0 });
            net.parameters.extend(weights.chain([*bias]));
        }
        net
    }

    /// The arguments with which [`Self::shallow`] makes this network, given each neuron's output.
    pub fn taken_apart(&self, heads: &[usize]) -> (Vec<Neuron>, Vec<f64>) {
        let (hidden, outputs) = self.parameters.split_at(self.layers[1].parameter);
        let outputs: Vec<&[f64]> = outputs.chunks_exact(heads.len() + 1).collect();
        let neurons = hidden.chunks_exact(self.inputs() + 1).zip(heads).enumerate();
        let neurons = neurons.map(|(index, (inner, &head))| Neuron {
            inner: inner.to_vec(),
            head,
            weight: outputs[head][index],
        });
        (neurons.collect(), outputs.iter().map(|output| output[heads.len()]).collect())
    }
}
