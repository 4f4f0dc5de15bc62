//! The shape of one input of a graph.

use anyhow::{Context, Result, bail};

use super::circuit::Circuit;
use super::tensor::Tensor;
use crate::proto;

pub(super) struct Input<'a> {
    pub name: &'a str,
    /// With a batch of 1.
    pub shape: Vec<usize>,
    pub batch: Batch,
}

/// How an input of a shape [n, 1] is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Column {
    /// As n samples of one value each.
    Batch,
    /// As one sample of n values. Its second length may be open, and is then the batch.
    Sample,
}

impl<'a> Input<'a> {
    pub fn new(port: &'a proto::Port, column: Column) -> Result<Self> {
        let name = port.name.escape_debug();
        let Some(mut lengths) = lengths(port) else {
            bail!("the input `{name}` must be float32 or float64, with a stated shape");
        };
        if let (Column::Sample, Some(height)) = (column, column_height(port)) {
            return Ok(Self { name: &port.name, shape: vec![height, 1], batch: Batch::Single });
        }
        let batch = match &mut lengths[..] {
            [first, _, ..] => match first.replace(1) {
                Some(1) => Batch::Single,
                Some(samples) => Batch::Fixed(samples),
                None => Batch::Open,
            },
            _ => Batch::Single,
        };
        let shape = lengths.into_iter().collect::<Option<_>>();
        let shape = shape.with_context(|| format!("the input `{name}` has no fixed length"))?;
        Ok(Self { name: &port.name, shape, batch })
    }

    pub fn for_batch(&self, samples: usize, circuit: &mut Circuit) -> Result<Tensor> {
        let mut shape = self.shape.clone();
        match self.batch {
            Batch::Single => {}
            Batch::Fixed(own) if own != samples => bail!("its inputs differ in that axis"),
            Batch::Open | Batch::Fixed(_) => shape[0] = samples,
        }
        Tensor::build(shape, |_| circuit.input())
    }

    pub fn sample(&self, whole: &Tensor, index: usize) -> Result<Tensor> {
        Tensor::build(self.shape.clone(), |at| {
            let mut at = at.to_vec();
            if self.batch != Batch::Single {
                at[0] = index;
            }
            Ok(whole.at(&at).clone())
        })
    }
}

/// Those of an input of floats. An open one is `None`.
fn lengths(port: &proto::Port) -> Option<Vec<Option<usize>>> {
    let tensor = port.of_type.as_ref()?.tensor.as_ref();
    let tensor = tensor.filter(|it| matches!(it.data_type, proto::FLOAT | proto::DOUBLE))?;
    let fixed = |dimension: &proto::Dimension| {
        let length = dimension.length.filter(|length| *length > 0)?;
        Some(usize::try_from(length).unwrap_or(usize::MAX))
    };
    Some(tensor.shape.as_ref()?.dim.iter().map(fixed).collect())
}

pub(super) fn column_height(port: &proto::Port) -> Option<usize> {
    match lengths(port)?[..] {
        [Some(height @ 2..), Some(1) | None] => Some(height),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batch {
    /// All samples share the input.
    Single,
    Open,
    Fixed(usize),
}
