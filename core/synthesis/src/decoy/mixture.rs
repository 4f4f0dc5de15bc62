//! A shrunken copy of the secret run. A decoy near it has room to the walls and input to spare.

use opacert_model::Expr;
use opacert_numeric::decimal::simplest;

use super::Parameters;
use crate::algebra::{plus, tape, total};
use crate::subproblem::Subproblem;

/// The share of δ that a reserve takes up, before it is tuned.
const RESERVE: f64 = 0.6;

/// A law that steers has no use for a shift of the inputs, and feedback cannot tell the two apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Shifted {
    States,
    Inputs,
}

/// The states and the inputs, with the continuous and steerable ones shrunk towards the middles of
/// their ranges: by a `common` share, or else each by its own.
pub fn mixture(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    common: Option<Expr>,
    shifted: Shifted,
) -> Option<[Vec<Expr>; 2]> {
    let plant = subproblem.plant;
    let steerable = Some(plant.steerable()).filter(|inputs| !inputs.is_empty())?;
    let (graph, mut values) =
        (&mut subproblem.graph, [&plant.secret.state[..], &plant.input].concat());
    for variable in plant.states().filter(|state| !plant.is_discrete(*state)).chain(steerable) {
        let offset = plus(graph, values[variable], -plant.variables[variable].interval().middle());
        let shrink = common.unwrap_or_else(|| parameters.add(graph, -1.0, 0.0));
        let shrunk = graph.product(shrink, offset);
        let is_shifted = plant.states().contains(&variable) == (shifted == Shifted::States);
        let shift = is_shifted
            .then(|| parameters.add(graph, -plant.width(variable), plant.width(variable)));
        values[variable] = total(graph, [values[variable], shrunk].into_iter().chain(shift));
    }
    let inputs = values.split_off(plant.states().end);
    Some([values, inputs])
}

/// The share by which the runs can be shrunk for the reserve's part of δ.
pub fn reserve(subproblem: &mut Subproblem, parameters: &mut Parameters) -> Option<Expr> {
    let plant = subproblem.plant;
    let mut outputs = tape(&plant.graph, &plant.secret.outputs);
    let middle: Vec<f64> =
        plant.ranges.iter().map(|(lower, upper)| 0.5 * (lower + upper)).collect();
    let central: Vec<f64> = outputs.run(&middle).values().collect();
    let precisions: Vec<f64> =
        (0..central.len()).map(|index| plant.problem.precision_of(index).to_f64()).collect();
    let mut share = 1.0f64;
    for step in subproblem.whole_runs().flat_map(|run| &run.points) {
        for (index, output) in outputs.run(step).values().enumerate() {
            share = share.min(precisions[index] / (output - central[index]).abs());
        }
    }
    let (share, graph) = ((share > 0.0).then_some(RESERVE * share)?, &mut subproblem.graph);
    let shrink = graph.constant(-simplest(0.9 * share, 1.1 * share));
    let change = parameters.add(graph, -0.6 * share, 0.6 * share);
    Some(total(graph, [shrink, change]))
}
