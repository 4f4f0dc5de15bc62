//! The problem's sets in floats: being in one, and drawing from one.

use std::collections::BTreeSet;

use opacert_model::{Cond, Expr, Function, Graph, Id, Instance, Node, Problem, Relation};
use opacert_numeric::{Constraint, Region, Sampler, Tape};

use crate::tuning::TOUCH;

/// Whether a set holds at the tape's last point once each comparison gives way by its `leeway`.
/// The leaves have their values' places among the tape's roots.
pub(crate) fn gives_way(set: &Region<(Constraint, usize)>, tape: &Tape, leeway: &[f64]) -> bool {
    match set {
        Region::Leaf((comparison, root)) => {
            let margin = comparison.sign() * tape.value(*root);
            match comparison.relation {
                Relation::AtLeast => margin >= -leeway[*root],
                Relation::Above => margin >= -leeway[*root] && margin != 0.0,
                Relation::Equal => margin.abs() <= leeway[*root],
            }
        }
        Region::All(parts) => parts.iter().all(|part| gives_way(part, tape, leeway)),
        Region::Any(parts) => parts.iter().any(|part| gives_way(part, tape, leeway)),
    }
}

/// Whether a condition held at the tape's last point, or failed only by rounding, for one of a
/// size near 1. A margin of exactly zero is no rounding: there its own strictness decides.
pub fn nearly_holds(tape: &Tape, root: usize) -> bool {
    tape.holds(root) || (-TOUCH..0.0).contains(&tape.value(root))
}

/// The problem's formulas that are no sets: the next state, and then the outputs.
pub fn formulas(problem: &Problem) -> impl Iterator<Item = Id> {
    problem.dynamics.iter().chain(problem.outputs.iter().map(|it| &it.value)).map(|it| it.0)
}

/// What makes some formulas jump when it changes: the conditions of their `if`s, and their floors.
pub fn switches(graph: &Graph, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
    let switch = |id| match graph.node(id) {
        Node::If(condition, ..) => Some(condition.0),
        Node::Apply(Function::Floor, _) => Some(id),
        _ => None,
    };
    graph.reachable(roots).into_iter().filter_map(switch).collect()
}

/// Draws the states from which a run that needs a decoy may start.
pub fn secret_starts(problem: &Problem) -> Sampler {
    states_in(problem, Instance::is_secret_start)
}

/// Draws the states from which a decoy may start.
pub fn decoy_starts(problem: &Problem) -> Sampler {
    states_in(problem, Instance::is_decoy_start)
}

fn states_in<'a>(problem: &'a Problem, set: fn(&mut Instance<'a>, &[Expr]) -> Cond) -> Sampler {
    let mut it = Instance::new(problem);
    let x = it.declare(&problem.states, "");
    let set = set(&mut it, &x);
    Sampler::new(&it.graph, &it.variables, set)
}
