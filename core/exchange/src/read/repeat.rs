//! Operators that repeat entries, and those with which exporters work out how often.

use anyhow::{Context, Result, ensure};
use opacert_model::Rational;

use super::call::Call;
use super::folder::Folder;
use super::form::Form;
use super::tensor::{Kind, Tensor, broadcast};
use super::weights;

/// The input is broadcast with the shape, and so may be the longer of the two.
pub(super) fn expand(call: &Call) -> Result<Tensor> {
    let input = call.input(0)?;
    let shape = broadcast(&input.shape, &call.input(1)?.lengths()?)?;
    Tensor::build(shape, |at| Ok(input.at(at).clone()))
}

pub(super) fn tile(call: &Call) -> Result<Tensor> {
    let (input, repeats) = (call.input(0)?, call.input(1)?.lengths()?);
    ensure!(repeats.len() == input.shape.len(), "it needs one count for each axis");
    let shape = input.shape.iter().zip(repeats).map(|(length, count)| length.saturating_mul(count));
    Tensor::build(shape.collect(), |at| Ok(input.at(at).clone()))
}

pub(super) fn constant_of_shape(call: &Call, folder: &Folder) -> Result<Tensor> {
    let value = match call.node.attribute[..] {
        [] => Tensor::build(Vec::new(), |_| Ok(Form::default()))?,
        _ => weights::constant(call.node, folder)?,
    };
    ensure!(value.entries.len() == 1, "its value must be one number");
    let filled = Tensor::build(call.input(0)?.lengths()?, |_| Ok(value.entries[0].clone()))?;
    Ok(Tensor { kind: value.kind, ..filled })
}

/// Only of integers, since floats that differ here may be equal once a program has rounded them.
pub(super) fn equal(call: &Call) -> Result<Tensor> {
    let (a, b) = (call.input(0)?, call.input(1)?);
    let is_known = |it: &Tensor| it.kind != Kind::Float && it.integers().is_ok();
    ensure!(is_known(a) && is_known(b), "it may compare only constant integers");
    let truths = a.zip(b, |a, b| Ok(Rational::from(i64::from(a == b)).into()))?;
    Ok(Tensor { kind: Kind::Truth, ..truths })
}

pub(super) fn choose(call: &Call) -> Result<Tensor> {
    let (condition, then, otherwise) = (call.input(0)?, call.input(1)?, call.input(2)?);
    let shape = broadcast(&condition.shape, &broadcast(&then.shape, &otherwise.shape)?)?;
    let chosen = Tensor::build(shape, |at| {
        let truth = condition.at(at).as_constant().context("its condition must be constant")?;
        Ok(if truth.is_zero() { otherwise } else { then }.at(at).clone())
    })?;
    Ok(Tensor { kind: then.kind, ..chosen })
}
