//! A decoy that copies the input but keeps off its limits, so that it keeps off the walls which only
//! those lead to. Unlike one that steers at the last moment, it leaves a proof some room.

use opacert_model::Rational;

use crate::decoy::aim::ITSELF;
use crate::decoy::{Cost, Member};
use crate::plant::PlantPair;

const NAME: &str = "a decoy that copies the input but keeps off its limits";
/// The distance from each limit, as a share of the input's range.
const INSET: (i64, u64) = (1, 20);

pub fn members(_: &PlantPair) -> Vec<Member> {
    vec![ITSELF.by_law(NAME, Cost::Medium, |subproblem, _, reference| {
        let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
        let mut input = reference.input.clone();
        for variable in plant.steerable() {
            let range = plant.variables[variable].range.finite()?;
            let inset = range.width() * Rational::new(INSET.0, INSET.1);
            let [least, most] =
                [&range.lower + &inset, &range.upper - &inset].map(|end| graph.constant(end));
            let value = &mut input[variable - plant.inputs().start];
            *value = graph.clamp(*value, least, most);
        }
        (input != reference.input).then_some(input)
    })]
}
