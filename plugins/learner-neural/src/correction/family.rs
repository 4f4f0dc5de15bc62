//! Adds networks to a decoy, and the family of the decoys that are trained so.

use opacert_model::{ClosedLoop, Expr, Rational};
use opacert_numeric::decimal::significant;
use opacert_plant::extent;
use opacert_synthesis::{Call, Correction, Decoy, Member, Subproblem, clamped};

use super::training::train;
use crate::frame::{Frame, normalised};
use crate::network::Net;
use crate::pair::{Offsets, PairSystem, leeway};
use crate::settings::Settings;
use crate::tuning::{DECIMALS, INSET};

/// The hidden layers of p and q. They have none at first, which is easier to prove.
const LAYERS: [&[usize]; 3] = [&[], &[4], &[12]];

/// The best of the plain decoys, with networks that are trained on the runs.
pub fn corrected(settings: &Settings) -> Vec<Member> {
    let member = |hidden: &'static [usize]| {
        let settings = settings.clone();
        Member::improving("a decoy that networks correct", move |subproblem, plain| {
            let decoy = with_networks(subproblem, &plain, hidden, &settings);
            let system = (decoy.corrections != [None, None])
                .then(|| PairSystem::new(subproblem, &decoy, settings.ties))?;
            train(subproblem, system, settings.rate / 2.0)
        })
    };
    LAYERS.into_iter().take(settings.restarts).map(member).collect()
}

/// The decoy with networks whose outputs begin at zero. They add to the start of each state that is
/// not tied, and to each input that no tied state reads; clamps then keep those in their sets.
pub fn with_networks(
    subproblem: &mut Subproblem,
    plain: &Decoy,
    hidden: &[usize],
    settings: &Settings,
) -> Decoy {
    let (plant, leeway) = (subproblem.plant, leeway(subproblem.plant));
    let mut closed =
        ClosedLoop::new(&plant.problem, subproblem.graph.clone(), &plain.start, &plain.input);
    let mut offsets = Offsets::new(subproblem, plain, &mut closed, settings.ties);
    let mut graph = closed.graph;
    // A state that only a steering input keeps tied is left to the networks.
    let reads = &plant.reads;
    let reads_free =
        |tied: &[bool], state: usize| reads[state].iter().any(|it| tied.get(*it) == Some(&false));
    while let Some(state) =
        plant.states().find(|it| offsets.tied[*it] && reads_free(&offsets.tied, *it))
    {
        offsets.tied[state] = false;
    }
    let is_unread = |input: &usize| plant.readers(*input).iter().all(|it| !offsets.tied[*it]);
    let inputs: Vec<usize> = plant.steerable().into_iter().filter(is_unread).collect();
    let states = offsets.free().into_iter().filter(|state| !plant.is_discrete(*state));
    let states: Vec<usize> = states.map(|state| plant.twin(state)).collect();

    let mut seen = |variable: usize, (low, high): (f64, f64)| {
        let value = graph.variable(variable);
        (high > low).then(|| normalised(&mut graph, value, low.midpoint(high), (high - low) / 2.0))
    };
    let starts = plant
        .states()
        .filter_map(|it| seen(it, extent(subproblem.first_steps().map(|start| start[it]))));
    let p_sees: Vec<Expr> = starts.collect();
    let own = (0..plant.inputs().end).chain([plant.step()]);
    let mut q_sees: Vec<Expr> = own.filter_map(|it| seen(it, plant.ranges[it])).collect();
    for state in offsets.free() {
        let error = graph.difference(plant.decoy.state[state], offsets.anchor[state]);
        q_sees.push(normalised(&mut graph, error, 0.0, leeway[state]));
    }

    let mut decoy = Decoy::aiming_at(offsets.anchor, plain.start.clone(), plain.input.clone());
    let (checks, rng) = (&subproblem.checks, &mut subproblem.runner.rng);
    let [p_layers, q_layers] =
        [&settings.start_layers, &settings.input_layers].map(|it| it.as_deref().unwrap_or(hidden));
    let p = (plant.decoy_states(), states, &checks.start, &mut decoy.start);
    let q = (plant.inputs(), inputs, &checks.input, &mut decoy.input);
    let mut output = plant.variables.len();
    let networks = [("p", p_sees, p_layers, p), ("q", q_sees, q_layers, q)];
    decoy.corrections =
        networks.map(|(name, sees, layers, (variables, movable, checks, values))| {
            movable.first()?;
            let mut wishes = Vec::new();
            for &variable in &movable {
                // A decoy's state has the leeway of the secret run's.
                let scale = significant(leeway[variable % leeway.len()], 2);
                let (value, change) =
                    (&mut values[variable - variables.start], graph.variable(output));
                *value = graph
                    .sum(vec![(Rational::ONE, *value), (scale.clone(), change)], Rational::ZERO);
                wishes.push((variable - variables.start, *value, scale.pow(-1)));
                output += 1;
            }
            let limits = checks.iter().rev().map(|check| {
                let inset = significant(if check.strict { INSET * check.scale } else { 0.0 }, 1);
                graph.sum(vec![(Rational::ONE, check.excess)], inset)
            });
            let limits: Vec<Expr> = limits.collect();
            *values = clamped(&mut graph, variables, &movable, values.clone(), &limits);
            let moves = wishes.into_iter().map(|(index, wish, weight)| {
                let gap = graph.difference(wish, values[index]);
                (weight, graph.abs(gap))
            });
            let (moves, arguments) = (moves.collect(), Frame::new(&mut graph, sees).formulas);
            let net = Net::new(arguments.len(), layers, movable.len(), rng);
            let call = Call { name, network: net.exact(DECIMALS), arguments };
            Some(Correction { call, clamped: graph.sum(moves, Rational::ZERO) })
        });
    subproblem.graph = graph;
    decoy
}
