//! The barrier's network, and how it begins: as a convex hull around the reached pairs.

use fastrand::Rng;

use super::coordinates::Coordinates;
use crate::network::Net;
use crate::numbers::{bell, dot, extent, greatest, length};

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub hidden: Vec<usize>,
    /// The barrier is the largest of so many outputs.
    pub outputs: usize,
    /// Whether the weights past the first layer stay positive, which keeps the barrier convex.
    pub convex: bool,
    /// The width up to which a single hidden layer grows when training stalls.
    pub widest: usize,
}

#[derive(Clone)]
pub struct Barrier {
    pub coordinates: Coordinates,
    pub net: Net,
    convex: bool,
    /// The output that was largest at the last point.
    largest: usize,
}

impl Barrier {
    pub fn new(
        coordinates: Coordinates,
        shape: &Shape,
        reached: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Self {
        let (size, errors) = (coordinates.frame.size(), coordinates.errors);
        let cloud: Vec<Vec<f64>> =
            reached.iter().map(|pair| coordinates.frame.at(pair).collect()).collect();
        let mut net = Net::new(size, &shape.hidden, shape.outputs, rng);
        let depth = net.depth();
        for (index, neuron) in net.neurons(0).enumerate() {
            let (normal, bias) = neuron.split_at_mut(size);
            let noise = if index < 2 * errors { 0.0 } else { 1.0 };
            normal.iter_mut().for_each(|weight| *weight = noise * bell(rng));
            if index < 2 * errors {
                normal[index / 2] = if index % 2 == 0 { 1.0 } else { -1.0 };
            }
            let norm = length(normal);
            normal.iter_mut().for_each(|weight| *weight /= norm);
            let reach = extent(cloud.iter().map(|point| dot(point, normal))).1;
            let reach = if index < 2 * errors { reach.max(0.5) } else { reach };
            bias[0] = if depth == 0 { -reach - 0.2 } else { 0.3 - reach };
        }
        for layer in 1..=depth {
            for neuron in net.neurons(layer) {
                let (bias, weights) = neuron.split_last_mut().expect("a neuron has a bias");
                let scale = if layer == 1 { 1.0 } else { 1.0 / weights.len() as f64 };
                weights.iter_mut().for_each(|weight| *weight = scale * (0.5 + rng.f64()));
                *bias = if layer == depth { -0.7 } else { 0.1 * rng.f64() };
            }
        }
        Self { coordinates, net, convex: shape.convex, largest: 0 }
    }

    pub fn at(&mut self, pair: &[f64]) -> f64 {
        let outputs = self.net.run(self.coordinates.frame.at(pair));
        let (largest, value) = greatest(outputs.iter().copied()).unwrap_or_default();
        self.largest = largest;
        value
    }

    /// Adds `weight` times the gradient at the last pair.
    pub fn add_gradient(&mut self, weight: f64, gradient: &mut [f64]) {
        self.coordinates.frame.pull_back(self.net.slopes([(self.largest, weight)]), gradient);
    }

    /// Restores the shape's promise after a training step.
    pub fn project(&mut self) {
        for layer in (1..=self.net.depth()).filter(|_| self.convex) {
            for neuron in self.net.neurons(layer) {
                let weights = neuron.len() - 1;
                neuron[..weights].iter_mut().for_each(|weight| *weight = weight.max(0.0));
            }
        }
    }
}
