//! Takes out the clamps that a decoy never needs.

use opacert_model::{Expr, Node};
use opacert_numeric::Tape;
use opacert_plant::TOUCH;

use super::{Decoy, Rollout};
use crate::algebra::shorten;
use crate::subproblem::Subproblem;

/// The decoy with each `max` in its inputs replaced by the part that is the largest in every run,
/// where there is one. A later run that needs the clamp brings it back.
pub fn straighten(subproblem: &mut Subproblem, decoy: Decoy) -> Decoy {
    let graph = &subproblem.graph;
    let ids = |values: &[Expr]| graph.reachable(values.iter().map(|value| value.0));
    let mut kinks = ids(&decoy.input);
    // A clamp inside a function may be what keeps that defined.
    let functions =
        kinks.iter().filter(|id| matches!(graph.node(**id), Node::Apply(..))).map(|id| Expr(*id));
    let plant = subproblem.plant.secret.next.iter().chain(&subproblem.plant.decoy.next).copied();
    let untouched = ids(&functions.chain(plant).collect::<Vec<_>>());
    kinks.retain(|id| matches!(graph.node(*id), Node::Max(_)) && !untouched.contains(id));
    if kinks.is_empty() {
        return decoy;
    }
    let parts = kinks.iter().flat_map(|kink| {
        graph.node(*kink).children().into_iter().map(|part| (Expr(*kink), Expr(part)))
    });
    let parts: Vec<(Expr, Expr)> = parts.collect();
    let mut tape = Tape::new(graph, parts.iter().flat_map(|(kink, part)| [kink.0, part.0]));
    let (mut leads, mut rollout) = (vec![true; parts.len()], Rollout::new(subproblem, &decoy));
    for run in subproblem.whole_runs() {
        rollout.follow(run, &[], |step, point, _| {
            tape.run(point);
            for (index, leads) in
                leads.iter_mut().enumerate().filter(|_| step + 1 < run.points.len())
            {
                let (largest, part) = (tape.value(2 * index), tape.value(2 * index + 1));
                *leads &= largest - part <= TOUCH * largest.abs();
            }
            true
        });
    }
    let mut shortcuts: Vec<_> =
        parts.into_iter().zip(leads).filter_map(|(pair, leads)| leads.then_some(pair)).collect();
    shortcuts.dedup_by_key(|(kink, _)| *kink);
    Decoy { input: shorten(&mut subproblem.graph, &decoy.input, &shortcuts), ..decoy }
}
