//! The nearest decoy of a long run of a linear plant, found without a program for every step.

use opacert_linear::Decoys;
use opacert_model::{Evidence, Problem, Witness};
use opacert_plant::{Trace, floats};

use crate::system::System;
use crate::tuning::ROUNDING;

/// Shorter runs are left to the general search, which also knows the walls: steps times states.
const LEAST_SIZE: usize = 200;

/// The decoy, and the first step up to which there is none. `None` unless the plant is linear and
/// that decoy stays within the walls.
pub fn nearest(
    problem: &Problem,
    witness: &Witness,
    system: &System,
) -> Option<(Trace, Option<usize>)> {
    (witness.inputs.len() * problem.states.len() >= LEAST_SIZE).then_some(())?;
    let claim = Evidence::Witness(witness.clone()).computed_claim(problem)?;
    let decoys = Decoys::of(claim.last()?)?;
    let nearest = decoys.nearest()?;
    let hidden = problem.inputs.iter().enumerate().filter(|(input, _)| !problem.observed[*input]);
    let hidden: Vec<_> =
        hidden.map(|(index, input)| (index, input.interval().width().to_f64())).collect();
    let inputs = witness.inputs.iter().zip(&nearest.changes).map(|(input, changes)| {
        let mut input = floats(input);
        hidden
            .iter()
            .zip(changes)
            .for_each(|((index, width), change)| input[*index] += width * change);
        input
    });
    let (decoy, strays) = system.replay(&nearest.start, &inputs.collect::<Vec<_>>());
    strays.iter().all(|past| *past <= ROUNDING).then(|| (decoy, decoys.lost_at()))
}
