//! Systems with finitely many states and inputs, solved outright as a game.
//!
//! The secret run moves first and the decoy answers. If the decoy can win at all, this finds how.

mod game;
mod system;

use opacert_model::{Expr, Graph, Rational};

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
    let mut graph = plant.graph.clone();
    let state = |index: usize| &system.states[index].values[..];

    let starts: Vec<_> =
        strategy.starts.iter().map(|(secret, decoy)| (state(*secret).to_vec(), *decoy)).collect();
    let start = plant.states().map(|index| {
        let rows = starts
            .iter()
            .map(|(key, decoy)| (&key[..], graph.constant(state(*decoy)[index].clone())));
        let rows: Vec<_> = rows.collect();
        lookup(&mut graph, &plant.secret.state, &rows)
    });
    let start = start.collect();

    let keys = [&plant.secret.state[..], &plant.decoy.state, &plant.input].concat();
    let answers = strategy.answers.iter().map(|([secret, decoy], [asked, given])| {
        (
            [state(*secret), state(*decoy), &system.inputs[*asked]].concat(),
            &system.inputs[*asked],
            &system.inputs[*given],
        )
    });
    let answers: Vec<_> = answers.collect();
    let input = plant.input.iter().enumerate().map(|(index, copied)| {
        let mut answer = |asked: &Rational, given: &Rational| {
            if asked == given { *copied } else { graph.constant(given.clone()) }
        };
        let rows: Vec<_> = answers
            .iter()
            .map(|(key, asked, given)| (&key[..], answer(&asked[index], &given[index])))
            .collect();
        if rows.is_empty() { *copied } else { lookup(&mut graph, &keys, &rows) }
    });
    let input = input.collect();

    let pairs = strategy.first_steps.iter().map(|([secret, decoy], first)| {
        let key = [state(*secret), state(*decoy)].concat();
        let mut parts = gaps(&mut graph, &keys, &key);
        if plant.problem.horizon.is_some() && *first > 0 {
            let step = graph.variable(plant.step());
            parts.push(graph.sum(vec![(-Rational::ONE, step)], Rational::from(*first as i64)));
        }
        (key, graph.max(parts))
    });
    let pairs: Vec<_> = pairs.collect();
    let rows: Vec<_> = pairs.iter().map(|(key, distance)| (&key[..], *distance)).collect();
    let barrier = lookup(&mut graph, &keys[..2 * plant.states().len()], &rows);
    Some(Solution { graph, barrier, start, input, calls: Vec::new() })
}

/// How far each variable is from its value.
fn gaps(graph: &mut Graph, variables: &[Expr], values: &[Rational]) -> Vec<Expr> {
    let gap = |(variable, value): (&Expr, &Rational)| {
        let difference = graph.sum(vec![(Rational::ONE, *variable)], -value);
        graph.abs(difference)
    };
    variables.iter().zip(values).map(gap).collect()
}
