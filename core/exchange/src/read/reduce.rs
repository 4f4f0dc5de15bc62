//! Operators that combine the entries along some axes.

use anyhow::{Result, ensure};
use opacert_model::Rational;

use super::arithmetic::{maximum, minimum};
use super::call::Call;
use super::circuit::Circuit;
use super::form::Form;
use super::reshape::{distinct_axes, transpose};
use super::tensor::{Kind, Tensor};

/// With no axes named, it takes all.
pub(super) fn reduce(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let (input, operator) = (call.input(0)?, call.node.op_type.as_str());
    let axes =
        distinct_axes(&call.integers("axes", Some(1))?.unwrap_or_default(), input.shape.len())?;
    if axes.is_empty() && call.flag("noop_with_empty_axes", false)? {
        return Ok(input.clone());
    }
    ensure!(
        !input.entries.is_empty() && input.kind == Kind::Float,
        "it needs some floats to combine"
    );
    let goes = |axis: &usize| axes.is_empty() || axes.contains(axis);
    let (gone, kept): (Vec<_>, Vec<_>) = (0..input.shape.len()).partition(goes);
    let count: usize = gone.iter().map(|axis| input.shape[*axis]).product();
    let order = kept.iter().chain(&gone).map(|axis| *axis as i64).collect();
    let grouped = transpose(input, Some(order))?;
    let entries = grouped.entries.chunks(count).map(|group| match operator {
        "ReduceMean" => combined(group, operator, circuit)?.scaled(&Rational::new(1, count as u64)),
        _ => combined(group, operator, circuit),
    });
    let keeps_axes = call.flag("keepdims", true)?;
    let lengths = input.shape.iter().enumerate().filter(|(axis, _)| keeps_axes || !goes(axis));
    let shape = lengths.map(|(axis, length)| if goes(&axis) { 1 } else { *length }).collect();
    Ok(Tensor { shape, entries: entries.collect::<Result<_>>()?, kind: Kind::Float })
}

/// By halves, so that the largest of n takes log n layers.
fn combined(group: &[Form], operator: &str, circuit: &mut Circuit) -> Result<Form> {
    if let [only] = group {
        return Ok(only.clone());
    }
    let (left, right) = group.split_at(group.len() / 2);
    let (a, b) = (combined(left, operator, circuit)?, combined(right, operator, circuit)?);
    match operator {
        "ReduceMax" => maximum(&a, &b, circuit),
        "ReduceMin" => minimum(&a, &b, circuit),
        _ => a.plus(&Rational::ONE, &b),
    }
}
