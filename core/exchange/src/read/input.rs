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

impl<'a> Input<'a> {
    pub fn new(port: &'a proto::Port) -> Result<Self> {
        let name = port.name.escape_debug();
        let tensor = port.of_type.as_ref().and_then(|of_type| of_type.tensor.as_ref());
        let tensor = tensor.filter(|it| matches!(it.data_type, proto::FLOAT | proto::DOUBLE));
        let Some(proto::Shape { dim }) = tensor.and_then(|tensor| tensor.shape.as_ref()) else {
            bail!("the input `{name}` must be float32 or float64, with a stated shape");
        };
        let fixed = |dimension: &proto::Dimension| {
            let length = dimension.length.filter(|length| *length > 0)?;
            Some(usize::try_from(length).unwrap_or(usize::MAX))
        };
        let mut lengths: Vec<_> = dim.iter().map(fixed).collect();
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batch {
    /// All samples share the input.
    Single,
    Open,
    Fixed(usize),
}
