//! The same passes and the same Adam on burn. Nothing here is generic: burn is slow to compile.

use burn::module::{Param, ParamId};
use burn::optim::{AdamConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor, TensorData};

use super::{Batch, Net};
use crate::tuning::{EPSILON, FIRST_DECAY, SECOND_DECAY};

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
        let module = Param::initialized(self.id, vector(&net.parameters).require_grad());
        let mut gradients = GradientsParams::new();
        gradients.register(self.id, vector(gradient).inner());
        net.parameters = numbers(self.optimizer.step(rate, module, gradients).val().into_data());
    }
}

pub fn outputs(net: &Net, arguments: &Batch) -> Batch {
    let values = numbers(forward(net, vector(&net.parameters), arguments).into_data());
    let mut outputs = Batch::new(net.outputs());
    values.chunks_exact(net.outputs()).for_each(|row| outputs.push(row.iter().copied()));
    outputs
}

pub fn gradient(net: &Net, arguments: &Batch, seeds: &Batch) -> Vec<f64> {
    let parameters = vector(&net.parameters).require_grad();
    let loss = (forward(net, parameters.clone(), arguments) * matrix(seeds)).sum();
    let gradient = parameters.grad(&loss.backward()).expect("the loss depends on the parameters");
    numbers(gradient.into_data())
}

fn forward(net: &Net, parameters: Tensor<1>, arguments: &Batch) -> Tensor<2> {
    net.layers.iter().fold(matrix(arguments), |values, layer| {
        let neurons = parameters.clone().narrow(0, layer.parameter, layer.parameters().len());
        let columns = neurons.reshape([layer.outputs, layer.inputs + 1]).transpose();
        let sums = values.matmul(columns.clone().narrow(0, 0, layer.inputs))
            + columns.narrow(0, layer.inputs, 1);
        if layer.rectified { relu(sums) } else { sums }
    })
}

fn vector(values: &[f64]) -> Tensor<1> {
    let singles: Vec<f32> = values.iter().map(|value| *value as f32).collect();
    Tensor::from_data(TensorData::new(singles, [values.len()]), &Device::flex().autodiff())
}

fn matrix(batch: &Batch) -> Tensor<2> {
    let values: Vec<f64> = (0..batch.rows()).flat_map(|row| batch.row(row)).collect();
    vector(&values).reshape([batch.rows(), batch.width])
}

fn numbers(data: TensorData) -> Vec<f64> {
    data.iter::<f32>().map(f64::from).collect()
}
