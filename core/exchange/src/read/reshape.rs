//! Operators that only rearrange entries.

use anyhow::{Context, Result, bail, ensure};
use opacert_model::Rational;

use super::call::Call;
use super::tensor::{Kind, Tensor, position, size};

/// A slice's end on an axis of some length.
fn clamped(index: i64, length: usize) -> usize {
    let length = length as i64;
    (if index < 0 { index + length } else { index }).clamp(0, length) as usize
}

fn positions(indices: &[i64], count: usize) -> Result<Vec<usize>> {
    indices.iter().map(|index| position(*index, count)).collect()
}

pub(super) fn distinct_axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let axes = positions(axes, rank)?;
    ensure!((0..axes.len()).all(|at| !axes[..at].contains(&axes[at])), "it names an axis twice");
    Ok(axes)
}

pub(super) fn shape(call: &Call) -> Result<Tensor> {
    let all = &call.input(0)?.shape;
    let end = |name, default| clamped(call.integer(name).unwrap_or(default), all.len());
    let lengths = all.get(end("start", 0)..end("end", i64::MAX)).unwrap_or_default();
    let entries = lengths.iter().map(|length| Rational::from(*length as i64).into()).collect();
    Ok(Tensor { shape: vec![lengths.len()], entries, kind: Kind::Integer })
}

pub(super) fn flatten(call: &Call) -> Result<Tensor> {
    let input = call.input(0)?;
    let (axis, rank) = (call.integer("axis").unwrap_or(1), input.shape.len());
    let axis = if axis == rank as i64 { rank } else { position(axis, rank)? };
    let (rows, columns) = input.shape.split_at(axis);
    input.reshaped(vec![size(rows)?, size(columns)?])
}

/// A length of 0 is copied from the input unless `allowzero` is set, and one of −1 takes what is left.
pub(super) fn reshape(call: &Call) -> Result<Tensor> {
    let (input, wanted) = (call.input(0)?, call.required_integers("shape", 1)?);
    let copies = !call.flag("allowzero", false)?;
    let open = wanted.iter().position(|length| *length == -1);
    let length = |(axis, length): (usize, &i64)| match length {
        0 if copies => input.shape.get(axis).copied(),
        _ if open == Some(axis) => Some(1),
        _ => usize::try_from(*length).ok(),
    };
    let shape: Option<Vec<_>> = wanted.iter().enumerate().map(length).collect();
    let mut shape = shape.context("the shape that it asks for has no meaning")?;
    if let Some(open) = open {
        shape[open] = input.entries.len() / size(&shape)?.max(1);
    }
    input.reshaped(shape)
}

pub(super) fn squeeze(call: &Call) -> Result<Tensor> {
    let input = call.input(0)?;
    let axes = call.integers("axes", Some(1))?;
    let axes = axes.map(|axes| distinct_axes(&axes, input.shape.len())).transpose()?;
    if axes.as_ref().is_some_and(Vec::is_empty) {
        bail!("its list of axes is empty, which means all to some programs and none to others");
    }
    let goes = |axis, length| axes.as_ref().map_or(length == 1, |axes| axes.contains(&axis));
    let kept = input.shape.iter().enumerate().filter(|(axis, length)| !goes(*axis, **length));
    input.reshaped(kept.map(|(_, length)| *length).collect())
}

pub(super) fn unsqueeze(call: &Call) -> Result<Tensor> {
    let (input, axes) = (call.input(0)?, call.required_integers("axes", 1)?);
    let mut shape = vec![1; input.shape.len() + axes.len()];
    size(&shape)?;
    let added = distinct_axes(&axes, shape.len())?;
    for (axis, length) in (0..shape.len()).filter(|axis| !added.contains(axis)).zip(&input.shape) {
        shape[axis] = *length;
    }
    input.reshaped(shape)
}

/// By default the axes are reversed.
pub(super) fn transpose(input: &Tensor, order: Option<Vec<i64>>) -> Result<Tensor> {
    let rank = input.shape.len();
    let order = order.map_or(Ok((0..rank).rev().collect()), |order| positions(&order, rank))?;
    let inverse: Vec<_> =
        (0..rank).filter_map(|axis| order.iter().position(|from| *from == axis)).collect();
    ensure!(order.len() == rank && inverse.len() == rank, "it must name each axis once");
    Tensor::build(order.iter().map(|axis| input.shape[*axis]).collect(), |at| {
        Ok(input.at(&inverse.iter().map(|axis| at[*axis]).collect::<Vec<_>>()).clone())
    })
}

pub(super) fn concatenate(call: &Call) -> Result<Tensor> {
    let first = call.input(0)?;
    let axis = position(call.integer("axis").context("it lacks its axis")?, first.shape.len())?;
    let mut sources = Vec::new();
    for index in 0..call.inputs.len() {
        let part = call.input(index)?;
        let agrees = |other: usize| other == axis || part.shape[other] == first.shape[other];
        let fits = part.shape.len() == first.shape.len() && (0..first.shape.len()).all(agrees);
        ensure!(fits, first.misfit(part));
        sources.extend((0..part.shape[axis]).map(|index| (part, index)));
        size(&[sources.len()])?;
    }
    stacked(&first.shape, axis, &sources)
}

pub(super) fn gather(call: &Call) -> Result<Tensor> {
    let (input, indices) = (call.input(0)?, call.input(1)?);
    let axis = position(call.integer("axis").unwrap_or(0), input.shape.len())?;
    let chosen = positions(&indices.integers()?, input.shape[axis])?;
    let sources: Vec<_> = chosen.into_iter().map(|index| (input, index)).collect();
    let shape = [&input.shape[..axis], &indices.shape, &input.shape[axis + 1..]].concat();
    stacked(&input.shape, axis, &sources)?.reshaped(shape)
}

pub(super) fn slice(call: &Call) -> Result<Tensor> {
    let mut result = call.input(0)?.clone();
    let (starts, ends) = (call.required_integers("starts", 1)?, call.required_integers("ends", 2)?);
    let axes =
        call.integers("axes", Some(3))?.unwrap_or_else(|| (0..).take(starts.len()).collect());
    let steps = call.integers("steps", Some(4))?.unwrap_or_else(|| vec![1; starts.len()]);
    let are_even = [&starts, &ends, &steps].iter().all(|list| list.len() == axes.len());
    ensure!(
        are_even && axes.len() <= result.shape.len(),
        "it needs one start, end and step for each axis"
    );
    for (which, axis) in distinct_axes(&axes, result.shape.len())?.into_iter().enumerate() {
        let Ok(step @ 1..) = usize::try_from(steps[which]) else { bail!("it must step forward") };
        let length = result.shape[axis];
        let kept = (clamped(starts[which], length)..clamped(ends[which], length)).step_by(step);
        result =
            stacked(&result.shape, axis, &kept.map(|index| (&result, index)).collect::<Vec<_>>())?;
    }
    Ok(result)
}

/// Without a list of lengths, the parts are equal. From operator set 18 on, the last may be shorter.
pub(super) fn split(call: &Call) -> Result<Vec<Tensor>> {
    let (input, count) = (call.input(0)?, call.node.output.len());
    let axis = position(call.integer("axis").unwrap_or(0), input.shape.len())?;
    let whole = input.shape[axis];
    ensure!(count > 0, "it has no output");
    let lengths = match (call.integers("split", Some(1))?, call.integer("num_outputs")) {
        (Some(listed), None) => listed.into_iter().map(|it| it.try_into().ok()).collect(),
        (None, None) => Some(vec![whole / count; count]),
        (None, Some(parts)) if parts == count as i64 => {
            let each = whole.div_ceil(count);
            let last = whole.checked_sub(each * (count - 1));
            last.map(|last| [vec![each; count - 1], vec![last]].concat())
        }
        _ => None,
    };
    let fits = |lengths: &Vec<usize>| {
        lengths.len() == count && lengths.iter().fold(0, |sum, it| it.saturating_add(sum)) == whole
    };
    let lengths =
        lengths.filter(fits).context("its parts do not match its input and its outputs")?;
    let mut slabs = (0..whole).map(|index| (input, index));
    let part = |length| {
        let part = stacked(&input.shape, axis, &slabs.by_ref().take(length).collect::<Vec<_>>())?;
        Ok(Tensor { kind: input.kind, ..part })
    };
    lengths.into_iter().map(part).collect()
}

/// Lays slabs side by side along an axis. Each is a tensor, and an index along that axis of it.
fn stacked(like: &[usize], axis: usize, sources: &[(&Tensor, usize)]) -> Result<Tensor> {
    let mut shape = like.to_vec();
    shape[axis] = sources.len();
    Tensor::build(shape, |at| {
        let ((source, index), mut at) = (sources[at[axis]], at.to_vec());
        at[axis] = index;
        Ok(source.at(&at).clone())
    })
}
