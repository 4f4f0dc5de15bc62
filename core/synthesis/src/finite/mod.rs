//! Systems with finitely many states and inputs, solved outright as a game.
//!
//! The secret run moves first and the decoy answers. If the decoy can win at all, this finds how.

mod game;
mod system;

use opacert_lp::Affine;
use opacert_model::{Expr, Rational};

use self::game::Strategy;
use self::system::System;
use crate::algebra::lookup;
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::solution::Solution;

/// `None` if the system is not finite and small, or if the decoy loses.
pub fn solve(plant: &PlantPair, meter: &Meter) -> Option<Solution> {
    let system = System::explore(plant, meter)?;
    let strategy = Strategy::winning(plant, &system, meter)?;
    let (mut graph, inputs) = (plant.graph.clone(), &system.inputs);
    let state = |index: usize| &system.states[index].values[..];
    let keys: Vec<usize> =
        plant.states().chain(plant.decoy_states()).chain(plant.inputs()).collect();

    let start = plant.states().map(|index| {
        let row = |&(secret, decoy): &(usize, usize)| {
            (state(secret).to_vec(), graph.constant(state(decoy)[index].clone()))
        };
        let rows = strategy.starts.iter().map(row).collect();
        lookup(&mut graph, &keys[plant.states()], rows)
    });
    let start = start.collect();

    let input = plant.inputs().enumerate().map(|(index, variable)| {
        let (copied, mut rows) = (graph.variable(variable), Vec::new());
        for &([secret, decoy], [asked, given]) in &strategy.answers {
            let (asked, given) = (&inputs[asked], &inputs[given][index]);
            let answer =
                if asked[index] == *given { copied } else { graph.constant(given.clone()) };
            rows.push(([state(secret), state(decoy), asked].concat(), answer));
        }
        if rows.is_empty() { copied } else { lookup(&mut graph, &keys, rows) }
    });
    let input = input.collect();

    // The barrier is the distance from the pair that the table leads to, and from its first step.
    let mut rows = Vec::new();
    for (&[secret, decoy], &first) in &strategy.first_steps {
        let key = [state(secret), state(decoy)].concat();
        let gap = |(variable, value): (&usize, &Rational)| {
            let gap = Affine::term(*variable).shifted(-value).build(&mut graph);
            graph.abs(gap)
        };
        let mut parts: Vec<Expr> = keys.iter().zip(&key).map(gap).collect();
        if plant.problem.horizon.is_some() && first > 0 {
            let early = Affine::term(plant.step()).negated().shifted((first as i64).into());
            parts.push(early.build(&mut graph));
        }
        rows.push((key, graph.max(parts)));
    }
    let barrier = lookup(&mut graph, &keys[..2 * plant.states().len()], rows);
    Some(Solution { graph, barrier, start, input, calls: Vec::new() })
}
