//! Decoys that give the input which goes with their aim, and never correct it.

use crate::decoy::aim::{ADJUSTED, ITSELF, MIXTURE, RESERVE};
use crate::decoy::{Cost, Member};
use crate::plant::PlantPair;

const NAME: &str = "a decoy that copies the input";

pub fn members(_: &PlantPair) -> Vec<Member> {
    [ITSELF, ADJUSTED, MIXTURE, RESERVE]
        .map(|aim| aim.by_law(NAME, Cost::Low, |_, _, reference| Some(reference.input.clone())))
        .into()
}
