//! Networks and Adam on burn. Nothing here is generic: burn is slow to compile.

use burn::module::{Param, ParamId};
use burn::optim::{AdamConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::activation::relu;
use burn::tensor::{Gradients, TensorData};

use super::{Batch, Net};
use crate::tensors::{Matrix, matrix};
use crate::tuning::{EPSILON, FIRST_DECAY, SECOND_DECAY};

/// A network whose parameters burn differentiates over.
pub struct TrackedNet {
    parameters: Matrix,
    /// The weights and the biases of each layer.
    layers: Vec<(Matrix, Matrix)>,
}

impl TrackedNet {
    pub fn new(net: &Net) -> Self {
        let parameters = matrix(1, net.parameters.clone()).require_grad();
        let layers = net.layers.iter().map(|layer| {
            let neurons = parameters.clone().narrow(0, layer.parameter, layer.parameters().len());
            let columns = neurons.reshape([layer.outputs, layer.inputs + 1]).transpose();
            (columns.clone().narrow(0, 0, layer.inputs), columns.narrow(0, layer.inputs, 1))
        });
        Self { layers: layers.collect(), parameters }
    }

    pub fn run(&self, arguments: Matrix) -> Matrix {
        self.layers.iter().enumerate().fold(arguments, |values, (index, (weights, biases))| {
            let values = if index > 0 { relu(values) } else { values };
            values.matmul(weights.clone()) + biases.clone()
        })
    }

    /// `None` if the loss does not depend on this network.
    pub fn gradient(&self, gradients: &Gradients) -> Option<Vec<f64>> {
        Some(numbers(self.parameters.grad(gradients)?.into_data()))
    }
}

pub struct Adam {
    optimizer: ModuleOptimizer,
    id: ParamId,
}

impl Adam {
    pub fn new() -> Self {
        let config = AdamConfig::new()
            .with_beta_1(FIRST_DECAY as f32)
            .with_beta_2(SECOND_DECAY as f32)
            .with_epsilon(EPSILON as f32);
        Self { optimizer: config.init(), id: ParamId::new() }
    }

    pub fn step(&mut self, net: &mut Net, gradient: &[f64], rate: f64) {
        let module = Param::initialized(self.id, matrix(1, net.parameters.clone()).require_grad());
        let mut gradients = GradientsParams::new();
        gradients.register(self.id, matrix(1, gradient.to_vec()).inner());
        net.parameters = numbers(self.optimizer.step(rate, module, gradients).val().into_data());
    }
}

pub fn outputs(net: &Net, arguments: &Batch) -> Batch {
    let values = numbers(TrackedNet::new(net).run(rows(arguments)).into_data());
    let mut outputs = Batch::new(net.outputs());
    values.chunks_exact(net.outputs()).for_each(|row| outputs.push(row.iter().copied()));
    outputs
}

pub fn gradient(net: &Net, arguments: &Batch, seeds: &Batch) -> Vec<f64> {
    let net = TrackedNet::new(net);
    let loss = (net.run(rows(arguments)) * rows(seeds)).sum();
    net.gradient(&loss.backward()).expect("the loss depends on the parameters")
}

fn rows(batch: &Batch) -> Matrix {
    matrix(batch.width, (0..batch.rows()).flat_map(|row| batch.row(row)))
}

fn numbers(data: TensorData) -> Vec<f64> {
    data.iter::<f32>().map(f64::from).collect()
}
