//! Decoys that give the best of the discrete inputs.

use opacert_model::Expr;
use opacert_numeric::combinations;

use crate::decoy::aim::{Aim, COVER, ITSELF};
use crate::decoy::options::{MOST_OPTIONS, best_option};
use crate::decoy::steer::Priority::{self, Outputs, States};
use crate::decoy::{Cost, Member};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

pub fn members(_: &PlantPair) -> Vec<Member> {
    let member = |(aim, priority): (Aim, Priority)| {
        let name = format!("a decoy that switches towards {}", aim.name);
        aim.by_law(&name, Cost::Medium, move |subproblem, _, reference| {
            let options = switches(subproblem)?;
            best_option(subproblem, &reference.anchor, priority, options)
        })
    };
    [(ITSELF, States), (ITSELF, Outputs), (COVER, States)].map(member).into()
}

/// Each combination of the values of the hidden discrete inputs, with the other inputs copied.
pub(super) fn switches(subproblem: &mut Subproblem) -> Option<Vec<Vec<Expr>>> {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let values = |input: usize| match &plant.variables[input].values {
        Some(levels) if plant.is_hidden(input) => {
            levels.iter().map(|level| graph.constant(level.clone())).collect()
        }
        _ => vec![graph.variable(input)],
    };
    combinations(plant.inputs().map(values), MOST_OPTIONS)
}
