//! The first of an input's several axes is the batch, and a network is what happens to one sample.

use anyhow::{Result, anyhow, ensure};

use super::circuit::Circuit;
use super::input::Batch;
use super::program::Program;
use super::tensor::Tensor;

/// A graph for a fixed batch of several says nothing about a batch of 1. So it must give each of
/// its samples the very terms that the sample gets alone.
pub(super) fn check(program: &Program) -> Result<()> {
    let fixed = program.inputs.iter().find_map(|input| match input.batch {
        Batch::Fixed(samples) => Some((input.name.escape_debug(), samples)),
        Batch::Single | Batch::Open => None,
    });
    let Some((name, samples)) = fixed else { return Ok(()) };
    compare(program, samples).map_err(|why| {
        anyhow!("the first axis of the input `{name}` is a batch of {samples}, and {why:#}; export with a batch of 1")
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
            let is_alike = all.entries.len() == samples * count
                && all.entries[index * count..][..count] == own.entries;
            ensure!(is_alike, "the graph does not treat each sample alike and alone");
        }
    }
    Ok(())
}
