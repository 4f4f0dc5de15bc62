//! Simulated runs of a flow, in search of one that fails what is required.

use fastrand::Rng;
use opacert_model::{Cond, Counterexample, Expr, Flow, Id, Move, Query, Rational};
use opacert_numeric::decimal::shortest;
use opacert_numeric::{Sampler, Tape};

use super::centres::Centres;

/// Without a horizon, runs are at most this long.
const LONGEST: usize = 2000;
/// How often a coordinate is drawn at an end of its range.
const ON_FACE: f64 = 0.7;
/// Floats may see a failure where there is none, and each exact check is slow.
const MOST_CHECKS: usize = 4;
/// A start on a strict edge is moved inward by so much of the way to another.
const INSET: f64 = 1e-6;

struct Simulated {
    sampler: Sampler,
    /// Whether the move is given, whether all that it requires holds, the next state, and what is seen of it.
    tape: Tape,
}

impl Simulated {
    /// It draws the first so many variables, from what is given about them and no later state.
    fn new(flow: &Flow, of: &Move, variables: usize) -> Self {
        let mut graph = flow.graph.clone();
        let is_next =
            |id: &Id| of.next.contains(&Expr(*id)) && !graph.node(*id).children().is_empty();
        let is_now = |given: &Cond| {
            !graph.reachable([given.0]).iter().any(is_next)
                && graph.variables_in([given.0]).iter().all(|it| *it < variables)
        };
        let now = of.given.iter().copied().filter(is_now).collect();
        let (now, given) = (graph.all(now), graph.all(of.given.clone()));
        let required = graph.all(of.required.iter().map(|it| it.1).collect());
        let roots =
            [given.0, required.0].into_iter().chain(of.next.iter().chain(&of.seen).map(|it| it.0));
        Self {
            sampler: Sampler::new(&graph, &flow.variables[..variables], now),
            tape: Tape::new(&graph, roots),
        }
    }
}

/// An exact counterexample among runs of about so many steps in all. Each holds its inputs for a
/// while, since that is what takes a plant furthest.
pub fn find(query: &Query, flow: &Flow, seed: u64, steps: usize) -> Option<Counterexample> {
    let (counter, mut rng) = (flow.variables.len() - 1, Rng::with_seed(seed));
    let mut first = Simulated::new(flow, &flow.first, flow.drawn);
    let mut step = Simulated::new(flow, &flow.step, counter);
    let (mut taken, mut checks, tubes) = (0, 0, flow.tubes.as_ref().map(Centres::of));
    while taken < steps && checks < MOST_CHECKS {
        let length = flow.last.unwrap_or(LONGEST).min((steps / 16) >> rng.usize(..4));
        let hold = 1 << rng.usize(..12);
        let mut start = first.sampler.sample(&mut rng, ON_FACE)?;
        if !first.tape.run(&start).holds(0) {
            let other = first.sampler.sample(&mut rng, 0.0)?;
            start.iter_mut().zip(other).for_each(|(own, other)| *own += INSET * (other - *own));
        }
        let (mut tape, mut inputs) = (first.tape.run(&start), Vec::<Vec<f64>>::new());
        let mut distances = vec![0.0; tubes.as_ref().map_or(1, Centres::count)];
        let mut is_met = |tape: &Tape, step: usize| {
            if let Some(tubes) = &tubes {
                tubes.pass(step, tape.values().skip(2 + flow.states), &mut distances);
            }
            tape.holds(1) && distances.iter().any(|it| *it <= 1.0)
        };
        while tape.holds(0) && is_met(tape, inputs.len()) && inputs.len() < length {
            let mut point: Vec<f64> = tape.values().skip(2).take(flow.states).collect();
            let held = inputs.last().filter(|_| rng.usize(..hold) > 0).cloned();
            let drawn = || {
                Some(step.sampler.sample_with(&mut rng, ON_FACE, &point)?.split_off(flow.states))
            };
            let Some(input) = held.or_else(drawn) else { break };
            point.extend(&input);
            point.push(inputs.len() as f64);
            inputs.push(input);
            tape = step.tape.run(&point);
        }
        taken += inputs.len() + 4;
        if tape.holds(0) && !is_met(tape, inputs.len()) {
            checks += 1;
            let exact =
                |values: &[f64]| values.iter().map(|it| shortest(*it)).collect::<Vec<Rational>>();
            let inputs: Vec<_> = inputs.iter().map(|it| exact(it)).collect();
            if let Some(found) = query.refute_along(&exact(&start), &inputs) {
                return Some(found);
            }
        }
    }
    None
}
