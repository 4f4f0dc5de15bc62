//! Decoys that copy the input unless that leads out of the state set, or out of the cover.

use crate::checks::{Check, Checks};
use crate::decoy::aim::{ADJUSTED, Aim, COVER, ITSELF};
use crate::decoy::laws::clear_of_walls;
use crate::decoy::{Cost, Member};
use crate::plant::PlantPair;

const NAME: &str = "a decoy that copies the input and avoids walls";

pub fn members(_: &PlantPair) -> Vec<Member> {
    vec![
        avoiding(ITSELF, |checks| checks.state.clone()),
        avoiding(ADJUSTED, |checks| checks.state.clone()),
        avoiding(COVER, |checks| [&checks.cover[..], &checks.state].concat()),
    ]
}

fn avoiding(aim: Aim, walls: fn(&Checks) -> Vec<Check>) -> Member {
    aim.by_law(NAME, Cost::Medium, move |subproblem, _, reference| {
        let walls = walls(&subproblem.checks);
        let input = clear_of_walls(subproblem, reference.input.clone(), &walls);
        (input != reference.input).then_some(input)
    })
}
