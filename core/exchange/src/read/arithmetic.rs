//! Operators that compute, each in terms of sums and neurons.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use opacert_model::{Activation, Rational};

use super::call::Call;
use super::circuit::Circuit;
use super::form::{Form, Infinity};
use super::reshape::transpose;
use super::tensor::{Kind, Tensor, broadcast};
use crate::proto;

/// Exporters write the largest float where there is no limit. This many bits is well on the way.
const HUGE_MAGNITUDE: isize = 100;

/// alpha·A·B + beta·C.
pub(super) fn gemm(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let factor = |index, flag| match call.flag(flag, false)? {
        false => call.input(index).cloned(),
        true => transpose(call.input(index)?, None),
    };
    ensure!(call.input(1)?.shape.len() <= 2, call.input(0)?.misfit(call.input(1)?));
    let product = matrix_product(&factor(0, "transA")?, &factor(1, "transB")?, circuit)?;
    let (alpha, beta) = (call.factor("alpha", 1.0)?, call.factor("beta", 1.0)?);
    let zero = Tensor::build(Vec::new(), |_| Ok(Form::default()))?;
    let bias = call.optional(2).unwrap_or(&zero);
    product.check_covers(bias)?;
    product.zip(bias, |entry, bias| entry.scaled(&alpha)?.plus(&beta, bias))
}

/// As NumPy's `matmul`: a vector is a row on the left and a column on the right, and the axes
/// before a matrix's two are broadcast.
pub(super) fn matrix_product(a: &Tensor, b: &Tensor, circuit: &mut Circuit) -> Result<Tensor> {
    let [(a_stack, a_matrix), (b_stack, b_matrix)] =
        [a, b].map(|it| it.shape.split_at(it.shape.len().saturating_sub(2)));
    let ends = a_matrix.split_last().zip(b_matrix.split_first());
    let ends = ends.filter(|((inner, _), (height, _))| inner == height);
    let ((inner, rows), (_, columns)) = ends.ok_or_else(|| a.misfit(b))?;
    let stack = broadcast(a_stack, b_stack).map_err(|_| a.misfit(b))?;
    Tensor::build([&stack, rows, columns].concat(), |at| {
        let (row, column) = at.split_at(stack.len() + rows.len());
        let matrix = &at[..stack.len()];
        (0..*inner).try_fold(Form::default(), |sum, k| {
            let (left, right) =
                (a.at(&[row, &[k]].concat()), b.at(&[matrix, &[k], column].concat()));
            circuit.spend(left.weight().max(right.weight()))?;
            sum.plus_product(left, right)
        })
    })
}

/// An operator of two tensors. `Sum`, `Mean`, `Min` and `Max` may have any number.
pub(super) fn pairwise(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let (mut result, operator) = (call.input(0)?.clone(), call.node.op_type.as_str());
    for index in 1..call.inputs.len() {
        let other = aligned(call, &result, call.input(index)?)?;
        if operator == "PRelu" {
            result.check_covers(&other)?;
        }
        result = result.zip(&other, |a, b| match operator {
            "Add" | "Sum" | "Mean" => a.clone().plus(&Rational::ONE, b),
            "Sub" => a.minus(b),
            "Mul" => Form::default().plus_product(a, b),
            "Div" => quotient(a, b, other.kind),
            "Min" => minimum(a, b, circuit),
            "Max" => maximum(a, b, circuit),
            "PRelu" => leaky(a, b, circuit),
            other => unreachable!("`{other}` is not sent here"),
        })?;
        circuit.spend(result.weight())?;
    }
    if operator != "Mean" {
        return Ok(result);
    }
    let share = Rational::new(1, call.inputs.len() as u64);
    Tensor::build(result.shape.clone(), |at| result.at(at).scaled(&share))
}

/// The second operand, in a shape that NumPy's rules broadcast as the file's operator set does.
/// Set 6 stretches only that operand, and only on request, and lets `axis` say where its axes begin.
fn aligned<'a>(call: &Call, first: &Tensor, second: &'a Tensor) -> Result<Cow<'a, Tensor>> {
    if call.operator_set > 6 {
        return Ok(Cow::Borrowed(second));
    }
    let start = match call.node.op_type.as_str() {
        _ if second.entries.len() == 1 => None,
        "PRelu" if second.shape.len() == 1 && first.shape.len() > 2 => {
            bail!("in operator set 6, programs differ on the axis along which its slopes lie")
        }
        "PRelu" => None,
        _ if call.flag("broadcast", false)? => call.integer("axis"),
        _ if first.entries.len() == second.entries.len() => None,
        _ => bail!("its shapes differ, which operator set 6 allows only with `broadcast`"),
    };
    let mut shape = second.shape.clone();
    if let Some(start) = start {
        let rank = usize::try_from(start).ok().and_then(|it| first.shape.len().checked_sub(it));
        shape.resize(
            rank.filter(|rank| *rank >= shape.len()).context("its axis is out of range")?,
            1,
        );
    }
    let second = second.reshaped(shape)?;
    first.check_covers(&second).map(|()| Cow::Owned(second))
}

/// Programs round a negative quotient of integers in different ways.
fn quotient(a: &Form, b: &Form, kind: Kind) -> Result<Form> {
    let divisor = b.as_constant().filter(|it| !it.is_zero());
    let divisor = divisor.context("it may divide only by a constant other than zero")?;
    let exact = a.scaled(&(Rational::ONE / divisor))?;
    match exact.as_constant() {
        _ if kind == Kind::Float => Ok(exact),
        Some(constant) if !constant.is_negative() => Ok(constant.floor().into()),
        _ => bail!("a quotient of integers must be a constant, and not negative"),
    }
}

pub(super) fn entrywise(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let input = call.input(0)?;
    Tensor::build(input.shape.clone(), |at| {
        let value = input.at(at);
        match call.node.op_type.as_str() {
            "Neg" => value.scaled(&-Rational::ONE),
            "Relu" => circuit.relu(value.clone()),
            "Tanh" => circuit.activated(Activation::Tanh, value.clone()),
            "Sigmoid" => circuit.activated(Activation::Sigmoid, value.clone()),
            "HardSigmoid" => {
                let offset = Form::from(call.factor("beta", 0.5)?);
                let line = offset.plus(&call.factor("alpha", 0.2)?, value)?;
                clip(&line, Some(Form::default()), Some(Rational::ONE.into()), circuit)
            }
            "LeakyRelu" => leaky(value, &call.factor("alpha", 0.01)?.into(), circuit),
            "Abs" => leaky(value, &(-Rational::ONE).into(), circuit),
            "Clip" => clip(value, limit(call, "min", 1)?, limit(call, "max", 2)?, circuit),
            other => unreachable!("`{other}` is not sent here"),
        }
    })
}

fn is_huge(value: &Form) -> bool {
    value.as_constant().is_some_and(|constant| constant.magnitude() > HUGE_MAGNITUDE)
}

/// The last of the two is needed past the ReLU. A constant is best there, unless it is so large
/// that the other would be lost beside it in a search's floats.
fn constant_last<'a>(a: &'a Form, b: &'a Form) -> (&'a Form, &'a Form) {
    if is_huge(b) || (a.as_constant().is_some() && !is_huge(a)) { (b, a) } else { (a, b) }
}

/// The one of two that is nearer to an end of the line, if either is infinite.
fn nearer_to(end: Infinity, a: &Form, b: &Form) -> Option<Form> {
    let picks_first = a.infinity.map(|it| it == end).or(b.infinity.map(|it| it != end))?;
    Some(if picks_first { a } else { b }.clone())
}

/// b + relu(a − b).
pub(super) fn maximum(a: &Form, b: &Form, circuit: &mut Circuit) -> Result<Form> {
    if let Some(larger) = nearer_to(Infinity::Positive, a, b) {
        return Ok(larger);
    }
    let (a, b) = constant_last(a, b);
    circuit.relu(a.minus(b)?)?.plus(&Rational::ONE, b)
}

/// b − relu(b − a).
pub(super) fn minimum(a: &Form, b: &Form, circuit: &mut Circuit) -> Result<Form> {
    if let Some(smaller) = nearer_to(Infinity::Negative, a, b) {
        return Ok(smaller);
    }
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
        None => call.float(name).map(|value| Form::of_float(value.into())).transpose(),
    }
}

/// In real arithmetic, a change from one kind of float to another changes nothing.
pub(super) fn cast(call: &Call) -> Result<Tensor> {
    let input = call.input(0)?;
    let (kind, may_narrow) = match call.optional(1) {
        Some(like) => (like.kind, like.kind == Kind::Integer),
        None => match i32::try_from(call.integer("to").context("it lacks its type")?) {
            Ok(proto::FLOAT | proto::DOUBLE) => (Kind::Float, false),
            Ok(to @ (proto::INT32 | proto::INT64)) => (Kind::Integer, to == proto::INT32),
            Ok(proto::BOOL) => (Kind::Truth, false),
            _ => bail!("only float32, float64, int32, int64 and bool are read"),
        },
    };
    ensure!(input.kind != Kind::Float || kind != Kind::Integer, "it rounds to integers");
    ensure!(input.kind == Kind::Truth || kind != Kind::Truth, "it turns numbers into truths");
    if may_narrow {
        input.check_small_integers()?;
    }
    Ok(Tensor { kind, ..input.clone() })
}
