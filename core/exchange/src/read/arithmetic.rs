//! Operators that compute, each in terms of sums and neurons.

use anyhow::{Context, Result, bail, ensure};
use opacert_model::{Activation, Rational};

use super::call::{Call, exactly};
use super::circuit::{Circuit, Form};
use super::reshape::transpose;
use super::tensor::Tensor;
use crate::proto;

/// alpha·A·B + beta·C.
pub(super) fn gemm(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let factor = |index, flag| match call.flag(flag, false)? {
        false => call.input(index).cloned(),
        true => transpose(call.input(index)?, None),
    };
    let product = matrix_product(&factor(0, "transA")?, &factor(1, "transB")?, circuit)?;
    let (alpha, beta) = (call.factor("alpha", 1.0)?, call.factor("beta", 1.0)?);
    let zero = Tensor::build(Vec::new(), |_| Ok(Form::default()))?;
    let bias = call.optional(2).unwrap_or(&zero);
    product.check_covers(bias)?;
    product.zip(bias, |entry, bias| entry.scaled(&alpha)?.plus(&beta, bias))
}

pub(super) fn matrix_product(a: &Tensor, b: &Tensor, circuit: &mut Circuit) -> Result<Tensor> {
    let ends = a.shape.split_last().zip(b.shape.split_first());
    let ends = ends.filter(|((inner, _), (height, columns))| inner == height && columns.len() <= 1);
    let ((inner, rows), (_, columns)) = ends.ok_or_else(|| a.misfit(b))?;
    Tensor::build([rows, columns].concat(), |at| {
        let (row, column) = at.split_at(rows.len());
        (0..*inner).try_fold(Form::default(), |sum, k| {
            let (left, right) = (a.at(&[row, &[k]].concat()), b.at(&[&[k], column].concat()));
            circuit.spend(left.weight().max(right.weight()))?;
            sum.plus_product(left, right)
        })
    })
}

/// An operator of two tensors. `Min` and `Max` may have more.
pub(super) fn pairwise(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let mut result = call.input(0)?.clone();
    for index in 1..call.inputs.len() {
        let other = call.input(index)?;
        if call.node.op_type == "PRelu" {
            result.check_covers(other)?;
        }
        result = result.zip(other, |a, b| match call.node.op_type.as_str() {
            "Add" => a.clone().plus(&Rational::ONE, b),
            "Sub" => a.minus(b),
            "Mul" => Form::default().plus_product(a, b),
            "Div" => match b.as_constant().filter(|it| !it.is_zero() && !other.is_integer) {
                Some(divisor) => a.scaled(&(Rational::ONE / divisor)),
                None => bail!("it may divide only by a constant float other than zero"),
            },
            "Min" => minimum(a, b, circuit),
            "Max" => maximum(a, b, circuit),
            "PRelu" => leaky(a, b, circuit),
            other => unreachable!("`{other}` is not sent here"),
        })?;
        circuit.spend(result.weight())?;
    }
    Ok(result)
}

pub(super) fn entrywise(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let input = call.input(0)?;
    Tensor::build(input.shape.clone(), |at| {
        let value = input.at(at);
        match call.node.op_type.as_str() {
            "Neg" => value.scaled(&-Rational::ONE),
            "Relu" => circuit.relu(value.clone()),
            "Tanh" => circuit.neuron(Activation::Tanh, value.clone()),
            "Sigmoid" => circuit.neuron(Activation::Sigmoid, value.clone()),
            "LeakyRelu" => leaky(value, &call.factor("alpha", 0.01)?.into(), circuit),
            "Abs" => leaky(value, &(-Rational::ONE).into(), circuit),
            "Clip" => clip(value, limit(call, "min", 1)?, limit(call, "max", 2)?, circuit),
            other => unreachable!("`{other}` is not sent here"),
        }
    })
}

/// Where one of the two is a constant, the other is not needed past the ReLU.
fn constant_last<'a>(a: &'a Form, b: &'a Form) -> (&'a Form, &'a Form) {
    if a.as_constant().is_some() { (b, a) } else { (a, b) }
}

/// b + relu(a − b).
pub(super) fn maximum(a: &Form, b: &Form, circuit: &mut Circuit) -> Result<Form> {
    let (a, b) = constant_last(a, b);
    circuit.relu(a.minus(b)?)?.plus(&Rational::ONE, b)
}

/// b − relu(b − a).
pub(super) fn minimum(a: &Form, b: &Form, circuit: &mut Circuit) -> Result<Form> {
    let (a, b) = constant_last(a, b);
    b.minus(&circuit.relu(b.minus(a)?)?)
}

/// relu(v) − slope·relu(−v).
fn leaky(value: &Form, slope: &Form, circuit: &mut Circuit) -> Result<Form> {
    let above = circuit.relu(value.clone())?;
    let below = circuit.relu(value.scaled(&-Rational::ONE)?)?;
    above.plus_product(&slope.scaled(&-Rational::ONE)?, &below)
}

/// min(max(v, low), high). With constant limits in order, that is max(v, low) − relu(v − high),
/// which takes one layer and not two.
fn clip(
    value: &Form,
    low: Option<Form>,
    high: Option<Form>,
    circuit: &mut Circuit,
) -> Result<Form> {
    let raised = low.as_ref().map_or(Ok(value.clone()), |low| maximum(value, low, circuit))?;
    let Some(high) = high else { return Ok(raised) };
    match (low.as_ref().and_then(Form::as_constant), high.as_constant()) {
        (Some(least), Some(most)) if least <= most => {
            raised.minus(&circuit.relu(value.minus(&high)?)?)
        }
        _ => minimum(&raised, &high, circuit),
    }
}

fn limit(call: &Call, name: &str, input: usize) -> Result<Option<Form>> {
    match call.optional(input).map(|tensor| &tensor.entries[..]) {
        Some([only]) => Ok(Some(only.clone())),
        Some(_) => bail!("each limit must be one number"),
        None => call.float(name).map(|value| exactly(value).map(Form::from)).transpose(),
    }
}

/// In real arithmetic, a change from one kind of float to another changes nothing.
pub(super) fn cast(call: &Call) -> Result<Tensor> {
    let input = call.input(0)?;
    let (is_integer, may_narrow) = match call.optional(1) {
        Some(like) => (like.is_integer, like.is_integer),
        None => match i32::try_from(call.integer("to").context("it lacks its type")?) {
            Ok(proto::FLOAT | proto::DOUBLE) => (false, false),
            Ok(to @ (proto::INT32 | proto::INT64)) => (true, to == proto::INT32),
            _ => bail!("only float32, float64, int32 and int64 are read"),
        },
    };
    ensure!(input.is_integer || !is_integer, "it rounds to integers");
    if may_narrow {
        input.check_small_integers()?;
    }
    Ok(Tensor { is_integer, ..input.clone() })
}
