//! Decoys with one start and one input for all secret runs.

use opacert_model::Rational;

use crate::algebra::plus;
use crate::decoy::starts::Mover;
use crate::decoy::{Cost, Decoy, Member, Parameters};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

const NAME: &str = "a decoy that ignores the secret run";

pub fn members(plant: &PlantPair) -> Vec<Member> {
    let has_levels = plant.inputs().any(|input| plant.is_discrete(input));
    let levels: &[f64] = if has_levels { &[0.5, 0.0, 1.0] } else { &[0.5] };
    let member = |&level: &f64| {
        Member::new(NAME, Cost::High, move |subproblem, parameters| {
            Some(indifferent(subproblem, parameters, level))
        })
    };
    levels.iter().map(member).collect()
}

/// Discrete variables are at this share of their lists. An observed input is copied.
fn indifferent(subproblem: &mut Subproblem, parameters: &mut Parameters, level: f64) -> Decoy {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let mut fixed = |variable: usize| match &plant.variables[variable].values {
        _ if plant.inputs().contains(&variable) && !plant.is_hidden(variable) => {
            graph.variable(variable)
        }
        Some(levels) => {
            graph.constant(levels[(level * (levels.len() - 1) as f64) as usize].clone())
        }
        None => {
            // A speed of exactly zero is what keeps a decoy where it is.
            let range = plant.variables[variable].interval();
            let usual =
                if range.contains(&Rational::ZERO) { Rational::ZERO } else { range.middle() };
            let shift = parameters.add(graph, -plant.width(variable), plant.width(variable));
            plus(graph, shift, usual)
        }
    };
    let [mut start, input]: [Vec<_>; 2] =
        [plant.states(), plant.inputs()].map(|variables| variables.map(&mut fixed).collect());
    let nearest = Mover::new(parameters, false).nearest_start(subproblem, &plant.secret.state);
    for state in plant.states().filter(|state| plant.is_discrete(*state)) {
        start[state] = nearest[state];
    }
    Decoy::aiming_at(start.clone(), start, input)
}
