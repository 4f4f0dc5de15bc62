//! The forward and backward passes in one loop over blocks of rows.
//!
//! The same code is compiled for each set of vector instructions. It never fuses a product with a
//! sum or reorders a sum, so all of them give the same bits.

use super::batch::{LANES, Lanes};
use super::{Batch, Net};

const ZEROS: Lanes = [0.0; LANES];

pub enum Pass<'a> {
    /// Fills in the outputs of each row.
    Outputs(&'a mut Batch),
    /// Sums, lane by lane, the gradient over the parameters of the outputs times the seeds.
    Gradient { seeds: &'a Batch, sums: &'a mut [Lanes] },
}

pub fn outputs(net: &Net, arguments: &Batch) -> Batch {
    let mut outputs = Batch::zeros(net.outputs(), arguments.rows());
    dispatch(net, arguments, Pass::Outputs(&mut outputs));
    outputs
}

pub fn gradient(net: &Net, arguments: &Batch, seeds: &Batch) -> Vec<f64> {
    let mut sums = vec![ZEROS; net.parameters.len()];
    dispatch(net, arguments, Pass::Gradient { seeds, sums: &mut sums });
    sums.iter().map(|lanes| f64::from(lanes.iter().sum::<f32>())).collect()
}

#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn dispatch(net: &Net, arguments: &Batch, pass: Pass) {
    portable(net, arguments, pass);
}

#[inline(always)]
pub fn portable(net: &Net, arguments: &Batch, mut pass: Pass) {
    let parameters: Vec<f32> = net.parameters.iter().map(|value| *value as f32).collect();
    let (mut values, mut slopes) = (vec![ZEROS; net.values.len()], vec![ZEROS; net.values.len()]);
    let (inputs, outputs) = (net.inputs(), net.outputs());
    let last = values.len() - outputs;
    for block in 0..arguments.rows().div_ceil(LANES) {
        values[..inputs].copy_from_slice(&arguments.blocks[block * inputs..][..inputs]);
        forward(net, &parameters, &mut values);
        let place = block * outputs..(block + 1) * outputs;
        match &mut pass {
            Pass::Outputs(batch) => batch.blocks[place].copy_from_slice(&values[last..]),
            Pass::Gradient { seeds, sums } => {
                slopes[..last].fill(ZEROS);
                slopes[last..].copy_from_slice(&seeds.blocks[place]);
                backward(net, &parameters, &mut values, &mut slopes, sums);
            }
        }
    }
}

#[inline(always)]
fn forward(net: &Net, parameters: &[f32], values: &mut [Lanes]) {
    for layer in &net.layers {
        let (inputs, outputs) = layer.split(values);
        let neurons = parameters[layer.parameters()].chunks_exact(layer.inputs + 1);
        for (output, neuron) in outputs.iter_mut().zip(neurons) {
            let mut sum = [neuron[layer.inputs]; LANES];
            for (input, weight) in inputs.iter().zip(neuron) {
                sum = add_product(sum, *input, [*weight; LANES]);
            }
            *output = if layer.rectified { where_positive(sum, sum) } else { sum };
        }
    }
}

#[inline(always)]
fn backward(
    net: &Net,
    parameters: &[f32],
    values: &mut [Lanes],
    slopes: &mut [Lanes],
    sums: &mut [Lanes],
) {
    for layer in net.layers.iter().rev() {
        let (inputs, outputs) = layer.split(values);
        let (input_slopes, output_slopes) = layer.split(slopes);
        let neurons = parameters[layer.parameters()].chunks_exact(layer.inputs + 1);
        let sums = sums[layer.parameters()].chunks_exact_mut(layer.inputs + 1);
        for (index, (neuron, sums)) in neurons.zip(sums).enumerate() {
            let mut slope = output_slopes[index];
            if layer.rectified {
                slope = where_positive(outputs[index], slope);
            }
            for (sum, input) in sums.iter_mut().zip(inputs.iter()) {
                *sum = add_product(*sum, slope, *input);
            }
            sums[layer.inputs] = add_product(sums[layer.inputs], slope, [1.0; LANES]);
            if layer.value > 0 {
                for (sum, weight) in input_slopes.iter_mut().zip(neuron) {
                    *sum = add_product(*sum, slope, [*weight; LANES]);
                }
            }
        }
    }
}

#[inline(always)]
fn add_product(mut sum: Lanes, a: Lanes, b: Lanes) -> Lanes {
    for lane in 0..LANES {
        sum[lane] += a[lane] * b[lane];
    }
    sum
}

#[inline(always)]
fn where_positive(test: Lanes, mut values: Lanes) -> Lanes {
    for lane in 0..LANES {
        values[lane] = if test[lane] > 0.0 { values[lane] } else { 0.0 };
    }
    values
}
