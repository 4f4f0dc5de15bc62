//! A decoy that steers, but into the nearest piece of the cover while the secret run is secret.

use opacert_model::{Expr, Graph};
use opacert_numeric::decimal::simplest;

use crate::algebra::plus;
use crate::checks::Check;
use crate::decoy::aim::ITSELF;
use crate::decoy::laws::{clear_of_walls, within_limits};
use crate::decoy::options::best_option;
use crate::decoy::steer::{Priority, Steering, steer};
use crate::decoy::{Cost, Member};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::DODGE_DEPTH;

pub fn members(plant: &PlantPair) -> Vec<Member> {
    let name = "a decoy that dodges the secret set";
    let member = ITSELF.by_law(name, Cost::Medium, |subproblem, _, reference| {
        let steering = Steering { priority: Priority::States, keep: None, saturates: true };
        let direct = steer(subproblem, &reference.anchor, steering, &reference.input)?;
        let mut options = vec![within_limits(subproblem, direct.clone())];
        options.extend(dodges(subproblem, &direct));
        best_option(subproblem, &reference.anchor, Priority::Outputs, options)
    });
    if plant.masks() { vec![member] } else { Vec::new() }
}

/// For each piece of the cover, the wanted inputs bent so that they lead just inside it.
fn dodges(subproblem: &mut Subproblem, wanted: &[Expr]) -> Vec<Vec<Expr>> {
    let pieces = subproblem.checks.pieces.clone();
    let dodge = |mut piece: Vec<Check>| {
        piece.iter_mut().for_each(|check| *check = deepened(&mut subproblem.graph, *check));
        let bent = clear_of_walls(subproblem, wanted.to_vec(), &piece);
        within_limits(subproblem, bent)
    };
    pieces.into_iter().map(dodge).collect()
}

/// The check that is passed just inside the edge of the given one.
pub(super) fn deepened(graph: &mut Graph, check: Check) -> Check {
    let depth = simplest(DODGE_DEPTH * check.scale, 10.0 * DODGE_DEPTH * check.scale);
    Check { excess: plus(graph, check.excess, depth), ..check }
}
