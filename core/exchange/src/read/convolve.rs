//! `Conv`, with which MATLAB also writes a dense layer.

use anyhow::{Result, bail, ensure};
use opacert_files::limits::NETWORK_WEIGHTS;

use super::call::Call;
use super::circuit::Circuit;
use super::tensor::{Tensor, coordinates};

/// How the kernel moves along one axis of the input.
struct Sweep {
    length: usize,
    stride: usize,
    dilation: usize,
    /// The zeros before the input's first entry.
    padding: usize,
    stops: usize,
}

impl Sweep {
    /// The entry that a tap of the kernel reads at a stop, unless that is padding.
    fn source(&self, stop: usize, tap: usize) -> Option<usize> {
        let padded = stop * self.stride + tap * self.dilation;
        padded.checked_sub(self.padding).filter(|at| *at < self.length)
    }
}

/// The input is [batch, channels, …], and the kernel is [filters, channels of a group, …].
pub(super) fn convolve(call: &Call, circuit: &mut Circuit) -> Result<Tensor> {
    let (input, kernel) = (call.input(0)?, call.input(1)?);
    let ([batch, channels, lengths @ ..], [filters, depth, taps @ ..]) =
        (&input.shape[..], &kernel.shape[..])
    else {
        return Err(input.misfit(kernel));
    };
    let groups = usize::try_from(call.integer("group").unwrap_or(1)).unwrap_or(0);
    let fits = !kernel.entries.is_empty() && !taps.is_empty() && taps.len() == lengths.len();
    ensure!(
        fits && groups > 0 && depth.checked_mul(groups) == Some(*channels) && filters % groups == 0,
        input.misfit(kernel)
    );
    let bias = call.optional(2);
    ensure!(bias.is_none_or(|bias| bias.shape == [*filters]), "it needs one bias for each filter");
    let sweeps = sweeps(call, lengths, taps)?;
    let shape = [*batch, *filters].into_iter().chain(sweeps.iter().map(|sweep| sweep.stops));
    Tensor::build(shape.collect(), |at| {
        let (sample, filter, stops) = (at[0], at[1], &at[2..]);
        let first_channel = filter / (filters / groups) * depth;
        let mut sum = bias.map(|bias| bias.entries[filter].clone()).unwrap_or_default();
        for tap in coordinates(&kernel.shape[1..]) {
            circuit.spend(1)?;
            let moved = sweeps.iter().zip(stops).zip(&tap[1..]);
            let source = moved.map(|((sweep, stop), tap)| sweep.source(*stop, *tap));
            let source = [Some(sample), Some(first_channel + tap[0])].into_iter().chain(source);
            if let Some(source) = source.collect::<Option<Vec<_>>>() {
                let (value, weight) =
                    (input.at(&source), kernel.at(&[&[filter], &tap[..]].concat()));
                circuit.spend(value.weight().max(weight.weight()))?;
                sum = sum.plus_product(weight, value)?;
            }
        }
        Ok(sum)
    })
}

fn sweeps(call: &Call, lengths: &[usize], taps: &[usize]) -> Result<Vec<Sweep>> {
    let rank = lengths.len();
    let strides = sizes(call, "strides", 1, vec![1; rank])?;
    let dilations = sizes(call, "dilations", 1, vec![1; rank])?;
    let pads = sizes(call, "pads", 0, vec![0; 2 * rank])?;
    let stated = sizes(call, "kernel_shape", 1, taps.to_vec())?;
    ensure!(stated == taps, "its `kernel_shape` is not that of its weights");
    let rule = call.text("auto_pad").unwrap_or(b"NOTSET");
    ensure!(rule == b"NOTSET" || pads.iter().all(|pad| *pad == 0), "it has `pads` and `auto_pad`");
    let sweep = |axis: usize| {
        let (length, stride, dilation) = (lengths[axis], strides[axis], dilations[axis]);
        let span = (taps[axis] - 1) * dilation + 1;
        let (before, after) = match rule {
            b"NOTSET" | b"VALID" => (pads[axis], pads[rank + axis]),
            b"SAME_UPPER" | b"SAME_LOWER" => {
                let reach = length.saturating_sub(1) / stride * stride + span;
                let Some(total) = reach.checked_sub(length) else {
                    bail!(
                        "its `auto_pad` would cut the input, which programs do in different ways"
                    );
                };
                let before = if rule == b"SAME_UPPER" { total / 2 } else { total.div_ceil(2) };
                (before, total - before)
            }
            _ => bail!("its `auto_pad` is not one of ONNX's"),
        };
        let Some(room) = (before + length + after).checked_sub(span) else {
            bail!("its kernel is longer than its input");
        };
        Ok(Sweep { length, stride, dilation, padding: before, stops: room / stride + 1 })
    };
    (0..rank).map(sweep).collect()
}

/// A list that is as long as its default.
fn sizes(call: &Call, name: &str, least: usize, default: Vec<usize>) -> Result<Vec<usize>> {
    let Some(given) = call.integers(name, None)? else { return Ok(default) };
    let size =
        |it: &i64| usize::try_from(*it).ok().filter(|it| (least..=NETWORK_WEIGHTS).contains(it));
    match given.iter().map(size).collect::<Option<Vec<_>>>() {
        Some(sizes) if sizes.len() == default.len() => Ok(sizes),
        _ => bail!(
            "its `{name}` must be {} numbers from {least} to {NETWORK_WEIGHTS}",
            default.len()
        ),
    }
}
