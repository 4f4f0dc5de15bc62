//! The first of an input's several axes is the batch, and a network is what happens to one sample.

use super::Program;
use super::circuit::Circuit;
use super::tensor::Tensor;
use crate::{Error, Result, proto, refuse};

pub(super) struct Input<'a> {
    pub name: &'a str,
    /// With a batch of 1.
    pub shape: Vec<usize>,
    batch: Batch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Batch {
    /// All samples share the input.
    Single,
    Open,
    Fixed(usize),
}

impl<'a> Input<'a> {
    pub fn new(port: &'a proto::Port) -> Result<Self> {
        let name = port.name.escape_debug();
        let tensor = port.of_type.as_ref().and_then(|of_type| of_type.tensor.as_ref());
        let tensor = tensor.filter(|it| matches!(it.data_type, proto::FLOAT | proto::DOUBLE));
        let Some(proto::Shape { dim }) = tensor.and_then(|tensor| tensor.shape.as_ref()) else {
            return refuse(format!(
                "the input `{name}` must be float32 or float64, with a stated shape"
            ));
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
        match lengths.into_iter().collect() {
            Some(shape) => Ok(Self { name: &port.name, shape, batch }),
            None => refuse(format!("the input `{name}` has no fixed length")),
        }
    }

    fn for_batch(&self, samples: usize, circuit: &mut Circuit) -> Result<Tensor> {
        let mut shape = self.shape.clone();
        match self.batch {
            Batch::Single => {}
            Batch::Fixed(own) if own != samples => return refuse("its inputs differ in that axis"),
            Batch::Open | Batch::Fixed(_) => shape[0] = samples,
        }
        Tensor::build(shape, |_| circuit.input())
    }

    fn sample(&self, whole: &Tensor, index: usize) -> Result<Tensor> {
        Tensor::build(self.shape.clone(), |at| {
            let mut at = at.to_vec();
            if self.batch != Batch::Single {
                at[0] = index;
            }
            Ok(whole.at(&at).clone())
        })
    }
}

/// A graph for a fixed batch of several says nothing about a batch of 1. So it must give each of
/// its samples the very terms that the sample gets alone.
pub(super) fn check(program: &Program) -> Result<()> {
    let fixed = program.inputs.iter().find_map(|input| match input.batch {
        Batch::Fixed(samples) => Some((input.name.escape_debug(), samples)),
        Batch::Single | Batch::Open => None,
    });
    let Some((name, samples)) = fixed else { return Ok(()) };
    compare(program, samples).map_err(|why| {
        Error(format!(
            "the first axis of the input `{name}` is a batch of {samples}, and {why}; export with a batch of 1"
        ))
    })
}

fn compare(program: &Program, samples: usize) -> Result<()> {
    let mut circuit = Circuit::for_comparing();
    let whole = program.inputs.iter().map(|input| input.for_batch(samples, &mut circuit));
    let whole: Vec<Tensor> = whole.collect::<Result<_>>()?;
    let together = program.run(&whole, &mut circuit)?;
    for index in 0..samples {
        let own = program.inputs.iter().zip(&whole).map(|(input, all)| input.sample(all, index));
        let alone = program.run(&own.collect::<Result<Vec<_>>>()?, &mut circuit)?;
        for (all, own) in together.iter().zip(alone) {
            let count = own.entries.len();
            if all.entries.len() != samples * count
                || all.entries[index * count..][..count] != own.entries
            {
                return refuse("the graph does not treat each sample alike and alone");
            }
        }
    }
    Ok(())
}
