//! ReLU networks: one point at a time for searches, and in batches for training.

mod batch;
mod fused;
mod on_burn;
mod shallow;
mod trainer;

use std::ops::Range;

use fastrand::Rng;
use opacert_model::{Activation, Layer, Network, Rational};
use opacert_numeric::decimal::with_places;

pub use batch::Batch;
pub use on_burn::{Adam, TrackedNet};
pub use shallow::Neuron;
pub use trainer::{Backend, Trainer};

use crate::numbers::{bell, dot};

#[derive(Clone, Debug)]
pub struct Net {
    layers: Vec<Place>,
    /// Layer by layer and neuron by neuron: the weights, then the bias.
    pub parameters: Vec<f64>,
    /// The arguments and every neuron's value, at the last point.
    values: Vec<f64>,
    slopes: Vec<f64>,
}

/// Where a layer's parameters and its inputs' values begin. Its own values follow its inputs'.
#[derive(Clone, Copy, Debug)]
struct Place {
    inputs: usize,
    outputs: usize,
    parameter: usize,
    value: usize,
    rectified: bool,
}

impl Place {
    fn parameters(&self) -> Range<usize> {
        self.parameter..self.parameter + (self.inputs + 1) * self.outputs
    }

    /// The inputs' and the outputs' entries, out of a list with one per value.
    fn split<'a, T>(&self, values: &'a mut [T]) -> (&'a mut [T], &'a mut [T]) {
        values[self.value..][..self.inputs + self.outputs].split_at_mut(self.inputs)
    }
}

impl Net {
    /// Random hidden layers and a last layer of zeros, so that every output starts at zero.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize, rng: &mut Rng) -> Self {
        let (mut layers, mut parameters, mut value) = (Vec::new(), Vec::new(), 0);
        for sizes in [&[inputs], hidden, &[outputs]].concat().windows(2) {
            let (inputs, outputs, rectified) = (sizes[0], sizes[1], layers.len() < hidden.len());
            layers.push(Place { inputs, outputs, parameter: parameters.len(), value, rectified });
            let spread = if rectified { (inputs as f64 + 1.0).sqrt().recip() } else { 0.0 };
            parameters.extend((0..(inputs + 1) * outputs).map(|_| spread * bell(rng)));
            value += inputs;
        }
        let values = vec![0.0; value + outputs];
        Self { layers, parameters, slopes: values.clone(), values }
    }

    /// The number of neurons in the first layer.
    pub fn width(&self) -> usize {
        self.layers[0].outputs
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.depth()].outputs
    }

    /// The number of hidden layers.
    pub fn depth(&self) -> usize {
        self.layers.len() - 1
    }

    /// The weights and then the bias of each neuron of a layer.
    pub fn neurons(&mut self, layer: usize) -> std::slice::ChunksExactMut<'_, f64> {
        let place = self.layers[layer];
        self.parameters[place.parameters()].chunks_exact_mut(place.inputs + 1)
    }

    /// Such as `4-16-1`.
    pub fn shape(&self) -> String {
        let sizes = self.layers.iter().map(|layer| format!("-{}", layer.outputs));
        self.inputs().to_string() + &sizes.collect::<String>()
    }

    pub fn run(&mut self, arguments: impl Iterator<Item = f64>) -> &[f64] {
        self.values.iter_mut().zip(arguments).for_each(|(slot, argument)| *slot = argument);
        for layer in &self.layers {
            let (inputs, outputs) = layer.split(&mut self.values);
            let neurons = self.parameters[layer.parameters()].chunks_exact(layer.inputs + 1);
            for (output, neuron) in outputs.iter_mut().zip(neurons) {
                let sum = dot(neuron, inputs) + neuron[layer.inputs];
                *output = if layer.rectified { sum.max(0.0) } else { sum };
            }
        }
        &self.values[self.values.len() - self.outputs()..]
    }

    /// The gradient over the arguments, at the last point, of a weighted sum of outputs.
    pub fn slopes(&mut self, weights: impl IntoIterator<Item = (usize, f64)>) -> &[f64] {
        self.slopes.fill(0.0);
        let first = self.slopes.len() - self.outputs();
        weights.into_iter().for_each(|(output, weight)| self.slopes[first + output] += weight);
        for layer in self.layers.iter().rev() {
            let (inputs, outputs) = layer.split(&mut self.slopes);
            let values = &self.values[layer.value + layer.inputs..];
            let neurons = self.parameters[layer.parameters()].chunks_exact(layer.inputs + 1);
            for ((slope, neuron), value) in outputs.iter().zip(neurons).zip(values) {
                if *slope != 0.0 && (!layer.rectified || *value > 0.0) {
                    inputs.iter_mut().zip(neuron).for_each(|(sum, weight)| *sum += slope * weight);
                }
            }
        }
        &self.slopes[..self.inputs()]
    }

    pub fn round(&mut self, places: i32) {
        let unit = 10f64.powi(places);
        self.parameters.iter_mut().for_each(|value| *value = (*value * unit).round() / unit);
    }

    /// The network in exact numbers with so many decimal places.
    pub fn exact(&self, places: i32) -> Network {
        let layer = |(index, place): (usize, &Place)| {
            let neurons = self.parameters[place.parameters()].chunks_exact(place.inputs + 1);
            let (weights, bias) = neurons
                .map(|neuron| {
                    let weights = neuron[..place.inputs].iter().map(|w| with_places(*w, places));
                    (weights.collect(), with_places(neuron[place.inputs], places))
                })
                .unzip();
            Layer::new(weights, bias, Activation::usual(index == self.depth()))
        };
        Network { layers: self.layers.iter().enumerate().map(layer).collect() }
    }
}

/// For the learner's own networks, whose hidden neurons are all ReLUs.
impl From<&Network> for Net {
    fn from(network: &Network) -> Self {
        let widths: Vec<usize> = network.layers.iter().map(|layer| layer.bias.len()).collect();
        let (outputs, hidden) = widths.split_last().expect("a network has a layer");
        let neurons = network.layers.iter().flat_map(|layer| layer.weights.iter().zip(&layer.bias));
        let parameters = neurons.flat_map(|(weights, bias)| weights.iter().chain([bias]));
        let net = Self::new(network.inputs(), hidden, *outputs, &mut Rng::with_seed(0));
        Self { parameters: parameters.map(Rational::to_f64).collect(), ..net }
    }
}

#[cfg(test)]
mod tests;
