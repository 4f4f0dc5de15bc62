//! The barrier's network, and the structure that it keeps while it is trained.

use std::ops::Range;

use fastrand::Rng;

use super::coordinates::Coordinates;
use super::first_guess::{hull, rounded};
use super::shape::Shape;
use crate::network::Net;
use crate::numbers::greatest;

#[derive(Clone)]
pub struct Barrier {
    pub coordinates: Coordinates,
    pub net: Net,
    convex: bool,
    /// The arguments that each output may see.
    pub(super) views: Vec<Range<usize>>,
    /// The output that each neuron feeds, if there is one hidden layer.
    pub(super) heads: Vec<usize>,
    /// The output that was largest at the last point.
    largest: usize,
}

impl Barrier {
    pub fn new(
        mut coordinates: Coordinates,
        shape: &Shape,
        reached: &[Vec<f64>],
        rng: &mut Rng,
    ) -> Self {
        let (size, errors) = (coordinates.frame.formulas.len(), coordinates.errors);
        let cloud: Vec<Vec<f64>> =
            reached.iter().map(|pair| coordinates.frame.at(pair).collect()).collect();
        let border = if shape.split { errors } else { size };
        let views: Vec<_> =
            [0..border, border..size].into_iter().filter(|view| !view.is_empty()).collect();
        let (net, heads) = if shape.split {
            // Errors that die out circle around zero, although the runs may meet only one side of that.
            let mirrored = cloud.iter().map(|point| {
                let errors = point.iter().zip(&coordinates.rest).map(|(it, rest)| 2.0 * rest - it);
                errors.chain(point[coordinates.errors..].iter().copied()).collect()
            });
            let cloud: Vec<Vec<f64>> = mirrored.chain(cloud.iter().cloned()).collect();
            let (neurons, biases) = rounded(&cloud, &views, shape.hidden[0], rng);
            (Net::shallow(&neurons, &biases), neurons.iter().map(|neuron| neuron.head).collect())
        } else {
            let net = hull(&cloud, errors, shape, rng);
            let heads = vec![0; net.width()];
            (net, heads)
        };
        Self { coordinates, net, convex: shape.convex, views, heads, largest: 0 }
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

    /// Restores the shape's promises after a training step.
    pub fn project(&mut self) {
        for layer in (1..=self.net.depth()).filter(|_| self.convex) {
            for neuron in self.net.neurons(layer) {
                let weights = neuron.len() - 1;
                neuron[..weights].iter_mut().for_each(|weight| *weight = weight.max(0.0));
            }
        }
        if self.views.len() == 2 {
            for (neuron, head) in self.net.neurons(0).zip(&self.heads) {
                neuron[self.views[1 - head].clone()].fill(0.0);
            }
            for (output, weights) in self.net.neurons(1).enumerate() {
                let others =
                    weights.iter_mut().zip(&self.heads).filter(|(_, head)| **head != output);
                others.for_each(|(weight, _)| *weight = 0.0);
            }
        }
    }
}
