//! The weights with which a barrier begins: a convex set around the cloud of reached pairs.

use std::ops::Range;

use fastrand::Rng;
use nalgebra::DMatrix;
use opacert_plant::extent;

use super::Shape;
use crate::network::{Net, Neuron};
use crate::numbers::{bell, dot, greatest, length};

/// A steep barrier meets its margins even where runs cross its edge at a shallow angle.
const STEEPNESS: f64 = 20.0;
/// Inputs drive the secret run to the edge of its cloud, so its set begins so many times larger.
const RUN_ROOM: f64 = 1.4;

/// A box on the errors, with its corners cut in random directions.
pub fn hull(cloud: &[Vec<f64>], errors: usize, shape: &Shape, rng: &mut Rng) -> Net {
    let size = cloud[0].len();
    let mut net = Net::new(size, &shape.hidden, shape.outputs, rng);
    let depth = net.depth();
    for (index, neuron) in net.neurons(0).enumerate() {
        let (mut normal, mut least) = (direction(size, rng), f64::NEG_INFINITY);
        if index < 2 * errors {
            (normal, least) = (vec![0.0; size], 0.5);
            normal[index / 2] = if index % 2 == 0 { 1.0 } else { -1.0 };
        }
        let reach = extent(cloud.iter().map(|point| dot(point, &normal))).1.max(least);
        neuron[..size].copy_from_slice(&normal);
        neuron[size] = if depth == 0 { -0.2 } else { 0.3 } - reach;
    }
    for layer in 1..=depth {
        for neuron in net.neurons(layer) {
            let (bias, weights) = neuron.split_last_mut().expect("a neuron has a bias");
            let scale = if layer == 1 { 1.0 } else { 1.0 / weights.len() as f64 };
            weights.iter_mut().for_each(|weight| *weight = scale * (0.5 + rng.f64()));
            *bias = if layer == depth { -0.7 } else { 0.1 * rng.f64() };
        }
    }
    net
}

/// For each view, `width` neurons and a bias that come close to the cloud's ellipsoid. A run that
/// turns and shrinks slowly leaves any set with sharp corners.
pub fn rounded(
    cloud: &[Vec<f64>],
    views: &[Range<usize>],
    width: usize,
    rng: &mut Rng,
) -> (Vec<Neuron>, Vec<f64>) {
    let (mut neurons, mut biases) = (Vec::new(), Vec::new());
    for (head, view) in views.iter().enumerate() {
        let (centre, whitening) = ellipsoid(cloud, view);
        let first = neurons.len();
        for direction in spread_directions(view.len(), width, rng) {
            let normal = &whitening * DMatrix::from_vec(view.len(), 1, direction);
            let mut inner = vec![0.0; cloud[0].len() + 1];
            inner[view.clone()].copy_from_slice((0.5 * normal).as_slice());
            inner[cloud[0].len()] = -dot(&inner[view.clone()], &centre) - 0.05;
            neurons.push(Neuron { inner, head, weight: STEEPNESS / width as f64 });
        }
        let sum = |point: &Vec<f64>| -> f64 {
            neurons[first..].iter().map(|neuron: &Neuron| neuron.weight * neuron.at(point)).sum()
        };
        let room = if head == 0 { 1.0 } else { RUN_ROOM };
        biases.push(-room * extent(cloud.iter().map(sum)).1 - 0.1);
    }
    (neurons, biases)
}

/// The middle of the cloud's part in a view, and the map from the normals of a ball to those of the
/// ellipsoid that fits it.
fn ellipsoid(cloud: &[Vec<f64>], view: &Range<usize>) -> (Vec<f64>, DMatrix<f64>) {
    let middle = |entry: usize| {
        let (low, high) = extent(cloud.iter().map(|point| point[entry]));
        low.midpoint(high)
    };
    let centre: Vec<f64> = view.clone().map(middle).collect();
    let identity = DMatrix::identity(view.len(), view.len());
    let offsets = DMatrix::from_fn(view.len(), cloud.len(), |row, column| {
        cloud[column][view.start + row] - centre[row]
    });
    // Weighting the outer points more and more tends to the least ellipsoid around them all.
    let (mut weighted, mut inverse) = (offsets.clone() / cloud.len() as f64, identity.clone());
    let mut weights = vec![1.0; cloud.len()];
    for _ in 0..12 {
        let moments = &weighted * offsets.transpose() + &identity * 0.003;
        inverse = moments.try_inverse().unwrap_or(inverse);
        let pulled = &inverse * &offsets;
        let columns = offsets.column_iter().zip(pulled.column_iter());
        weights.iter_mut().zip(columns).for_each(|(weight, (a, b))| *weight *= a.dot(&b) + 1e-9);
        let total: f64 = weights.iter().sum();
        weighted = DMatrix::from_fn(view.len(), cloud.len(), |row, column| {
            offsets[(row, column)] * weights[column] / total
        });
    }
    (centre, inverse.cholesky().map_or(identity, |factor| factor.l()))
}

/// Unit vectors whose lines lie far apart, and that nearly sum to zero.
fn spread_directions(size: usize, count: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
    let mut directions: Vec<Vec<f64>> = (0..count).map(|_| direction(size, rng)).collect();
    for round in 0..40 * count {
        let (index, reach) = (round % count, if round < 4 * count { 3.0 } else { 0.2 });
        let nudged = |_| {
            let moved = directions[index].iter().map(|entry| entry + reach * bell(rng));
            normalised(moved.collect())
        };
        let mut options: Vec<Vec<f64>> = (0..3).map(nudged).collect();
        options.push(directions[index].clone());
        let comfort = |option: &Vec<f64>| {
            let others = directions.iter().enumerate().filter(|(other, _)| *other != index);
            let cosines = others.map(|(_, other)| dot(option, other));
            -cosines.map(|cosine| 3.0 * cosine + (1.02 - cosine * cosine).recip()).sum::<f64>()
        };
        let (best, _) = greatest(options.iter().map(comfort)).unwrap_or_default();
        directions[index] = options.swap_remove(best);
    }
    directions
}

fn direction(size: usize, rng: &mut Rng) -> Vec<f64> {
    normalised((0..size).map(|_| bell(rng)).collect())
}

pub fn normalised(mut vector: Vec<f64>) -> Vec<f64> {
    let norm = length(&vector).max(f64::MIN_POSITIVE);
    vector.iter_mut().for_each(|entry| *entry /= norm);
    vector
}
