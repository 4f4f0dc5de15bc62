//! Decoys that solve the step for the inputs which take them to their aim.

use crate::decoy::aim::{ADJUSTED, Aim, BLEND, COVER, ITSELF, MIXTURE, RESERVE};
use crate::decoy::mixture::Shifted;
use crate::decoy::steer::{Priority, Steering, steer};
use crate::decoy::{Cost, Member};
use crate::plant::PlantPair;

pub fn members(_: &PlantPair) -> Vec<Member> {
    let both = |aim| [Priority::States, Priority::Outputs].map(|first| steering(aim, first));
    [ITSELF, COVER, BLEND, RESERVE, ADJUSTED, MIXTURE].into_iter().flat_map(both).collect()
}

fn steering(mut aim: Aim, priority: Priority) -> Member {
    aim.shifted = Shifted::States;
    let name = format!("a decoy that steers towards {}", aim.name);
    aim.by_law(&name, Cost::Medium, move |subproblem, parameters, reference| {
        let keep = aim.is_adjusted.then(|| parameters.add(&mut subproblem.graph, 0.0, 1.0));
        let steering = Steering { priority, keep, saturates: true };
        steer(subproblem, &reference.anchor, steering, &reference.input)
    })
}
