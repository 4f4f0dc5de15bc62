//! Decoys that follow the secret run, and leave it as late as they can to mask one moment.

use opacert_model::{Expr, Relation};

use super::{dodge, switch};
use crate::algebra::{choose_all, plus, rewrite, rewrite_all, rewrite_condition, slope_in};
use crate::checks::Check;
use crate::decoy::laws::{clear_of_walls, within_limits};
use crate::decoy::starts::Mover;
use crate::decoy::steer::{Priority, Steering, steer};
use crate::decoy::{Cost, Decoy, Member};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

const NAME: &str = "a decoy that swerves round the secret moment";

/// For a plant whose state `clock` counts up to the moment, which it tells `lead` steps ahead.
pub fn swerving(plant: &PlantPair, clock: usize, lead: i64) -> Vec<Member> {
    let laws = [None, Some(Priority::States), Some(Priority::Outputs)];
    let mut members = Vec::from(laws.map(|law| member(clock, lead, law)));
    if lead == 0 {
        members.extend([dodge::members(plant), switch::members(plant)].concat());
    }
    members
}

/// Away from the moment it copies the input, or with a priority it steers back to the secret run.
fn member(clock: usize, lead: i64, priority: Option<Priority>) -> Member {
    let cost = if priority.is_some() { Cost::Medium } else { Cost::Low };
    Member::new(NAME, cost, move |subproblem, parameters| {
        let (plant, anchor) = (subproblem.plant, subproblem.plant.secret.state.clone());
        let moved = Mover::new(parameters, false).nearest_start(subproblem, &anchor);
        let graph = &mut subproblem.graph;
        let counted = plus(graph, anchor[clock], lead);
        let mut is_due = vec![plant.secret.on_its_side];
        is_due.extend((lead > 0).then(|| graph.compare(counted, Relation::AtLeast)));
        let is_due = graph.any(is_due);
        let start = choose_all(graph, is_due, &moved, &anchor);
        let start = rewrite_all(graph, &start, &[]);

        let wanted = match priority {
            Some(priority) => {
                let steering = Steering { priority, keep: None, saturates: true };
                steer(subproblem, &anchor, steering, &plant.input)?
            }
            None => plant.input.clone(),
        };
        let walls = subproblem.checks.state.clone();
        let wanted = clear_of_walls(subproblem, wanted, &walls);
        let bent = bent(subproblem, &wanted, clock, lead);
        let input = within_limits(subproblem, bent);
        Some(Decoy::aiming_at(anchor, start, input))
    })
}

/// The inputs, bent as far as it takes for the later ones to be able to reach the cover in time.
fn bent(subproblem: &mut Subproblem, wanted: &[Expr], clock: usize, lead: i64) -> Vec<Expr> {
    let (plant, mut input) = (subproblem.plant, wanted.to_vec());
    let mut cover = subproblem.checks.cover.clone();
    for check in cover.iter_mut().filter(|check| check.strict) {
        *check = dodge::deepened(&mut subproblem.graph, *check);
    }
    for left in 0..=lead {
        let swerved = clear_of_walls(subproblem, wanted.to_vec(), &cover);
        let graph = &mut subproblem.graph;
        let is_due = if left == 0 {
            rewrite_condition(graph, plant.secret.on_its_side, &plant.as_states(&plant.secret.next))
        } else {
            let late = plus(graph, plant.secret.next[clock], left);
            graph.compare(late, Relation::Equal)
        };
        for ((input, swerved), wanted) in input.iter_mut().zip(swerved).zip(wanted) {
            if swerved != *wanted {
                *input = graph.choose(is_due, swerved, *input);
            }
        }
        cover.iter_mut().for_each(|check| *check = a_step_earlier(subproblem, *check));
    }
    input
}

/// The check after one more step, in which each input is at the end of its range that helps.
fn a_step_earlier(subproblem: &mut Subproblem, check: Check) -> Check {
    let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
    let mut excess = rewrite(graph, check.excess, &plant.as_decoy_states(&plant.decoy.next));
    for input in plant.steerable() {
        let slope = slope_in(graph, excess, input, true);
        let gains = slope.and_then(|slope| plant.range_of(graph, slope.gain));
        let range = plant.variables[input].interval();
        let helpful = match gains {
            Some((least, most)) if least + most > 0.0 => range.lower,
            Some(_) => range.upper,
            None => range.middle(),
        };
        let helpful = graph.constant(helpful);
        excess = rewrite(graph, excess, &[(input, helpful)]);
    }
    Check { excess, ..check }
}
