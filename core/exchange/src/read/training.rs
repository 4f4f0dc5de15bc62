//! Operators that do one thing in training and another after it. Only the second is read.

use anyhow::{Context, Result, ensure};
use opacert_model::Rational;

use super::call::Call;
use super::circuit::Circuit;
use super::form::Form;
use super::tensor::Tensor;

const IN_TRAINING: &str = "it is in training mode; call `eval()` on the model before exporting it";

/// Operator set 6 takes training for granted.
fn is_marked_for_training(call: &Call) -> Result<bool> {
    Ok(call.flag("training_mode", false)? || !call.flag("is_test", call.operator_set > 6)?)
}

pub(super) fn dropout(call: &Call) -> Result<Tensor> {
    let mode = call.optional(2).map(Tensor::integers).transpose()?;
    ensure!(!is_marked_for_training(call)? && mode.is_none_or(|mode| mode == [0]), IN_TRAINING);
    call.input(0).cloned()
}

/// scale·(x − mean)/√(variance + ε) + bias, with one of each for every channel, which is axis 1.
pub(super) fn batch_normalization(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let gives_statistics = call.node.output.iter().skip(1).any(|name| !name.is_empty());
    ensure!(!is_marked_for_training(call)? && !gives_statistics, IN_TRAINING);
    let input = call.input(0)?;
    ensure!(input.shape.len() > 1, "its input needs an axis for the batch and one for channels");
    let end = if call.flag("spatial", true)? { 2 } else { input.shape.len() };
    let (scale, bias, mean, variance) =
        (call.input(1)?, call.input(2)?, call.input(3)?, call.input(4)?);
    for parameter in [scale, bias, mean, variance] {
        ensure!(parameter.shape == input.shape[1..end], input.misfit(parameter));
    }
    let epsilon = call.factor("epsilon", 1e-5)?;
    Tensor::build(input.shape.clone(), |at| {
        let channel = &at[1..end];
        let variance = variance.at(channel).as_constant().map(|it| it + &epsilon);
        let variance = variance.filter(Rational::is_positive);
        let variance = variance.context("each variance plus epsilon must be a constant above 0")?;
        let centred = input.at(at).minus(mean.at(channel))?;
        let scaled = Form::default().plus_product(scale.at(channel), &centred)?;
        circuit.over_root(scaled, variance)?.plus(&Rational::ONE, bias.at(channel))
    })
}
