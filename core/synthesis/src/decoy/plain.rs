//! The plainest decoys, for a caller who will improve on them.

use opacert_model::Expr;
use opacert_numeric::decimal::simplest;

use super::aim::ITSELF;
use super::starts::Mover;
use super::steer::{Priority, Steering, steer};
use super::{Cost, Decoy, Parameters};
use crate::algebra::rewrite_all;
use crate::subproblem::Subproblem;

/// The least and the most by which the closest start passes a strict edge, as shares of what a tuned one may.
const BARELY: (f64, f64) = (0.01, 0.03);

/// The nearest allowed state to the secret run's start.
pub fn closest_start(subproblem: &mut Subproblem) -> Vec<Expr> {
    let (plant, mut parameters) = (subproblem.plant, Parameters::new(subproblem.plant));
    let start = Mover::new(&mut parameters, false).nearest_start(subproblem, &plant.secret.state);
    let graph = &mut subproblem.graph;
    let overshoots =
        parameters.ranges.iter().map(|(_, most)| simplest(BARELY.0 * most, BARELY.1 * most));
    let overshoots = (parameters.first..).zip(overshoots.map(|it| graph.constant(it)));
    let overshoots: Vec<_> = overshoots.collect();
    rewrite_all(graph, &start, &overshoots)
}

/// They start at the nearest allowed state, and copy the input or steer the outputs, with no regard
/// for limits. They need not follow the runs.
pub fn plain_decoys(subproblem: &mut Subproblem) -> Vec<Decoy> {
    let starts = subproblem.whole_runs().map(|run| run.prefix(0)).collect();
    let member = ITSELF.by_law("", Cost::Low, |_, _, reference| Some(reference.input.clone()));
    let Some(decoy) = member.tuned_on(subproblem, starts) else { return Vec::new() };
    let copied = subproblem.plant.input.clone();
    let steering = Steering { priority: Priority::Outputs, keep: None, saturates: true };
    let steered = steer(subproblem, &decoy.anchor, steering, &copied);
    [copied].into_iter().chain(steered).map(|input| Decoy { input, ..decoy.clone() }).collect()
}
