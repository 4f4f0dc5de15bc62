//! Maps from a secret run's state to a state for its decoy.

use std::collections::BTreeMap;

use opacert_model::{Expr, Graph, Rational};
use opacert_numeric::Tape;
use opacert_numeric::decimal::simplest;
use opacert_plant::extent;

use super::Parameters;
use super::options::{Choice, best, distance};
use super::steer::Priority;
use crate::algebra::{constant_slope, plus, rewrite, rewrite_condition, total};
use crate::checks::Check;
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::{NOISE, STRICT};

const PASSES: usize = 3;
/// The most by which a strict edge is passed, as a share of the longest way to it.
const SLIGHT: f64 = 0.04;
/// The most states of a start that are given parameters.
const MOST_ADJUSTED: usize = 12;
/// The most states that an adjustment depends on, beside its own.
const MOST_TELLING: usize = 3;

/// Moves states one at a time, each by as little as a check needs.
pub struct Mover<'a> {
    pub parameters: &'a mut Parameters,
    /// By how much a state is moved past the edge of each check.
    overshoots: BTreeMap<Expr, Expr>,
    overshoots_always: bool,
}

impl<'a> Mover<'a> {
    /// The edges of strict checks are overshot by a parameter, and so are all edges on request.
    pub fn new(parameters: &'a mut Parameters, overshoots_always: bool) -> Self {
        Self { parameters, overshoots: BTreeMap::new(), overshoots_always }
    }

    /// The nearest state in the cover, for a secret run at any step.
    pub fn nearest_cover(&mut self, subproblem: &mut Subproblem) -> Vec<Expr> {
        let checks = [&subproblem.checks.cover[..], &subproblem.checks.state].concat();
        let steps = subproblem.whole_runs().flat_map(|run| &run.points).cloned().collect();
        self.mend(subproblem, subproblem.plant.secret.state.clone(), &checks, steps)
    }

    /// The nearest state to `wanted` at which a decoy may start.
    pub fn nearest_start(&mut self, subproblem: &mut Subproblem, wanted: &[Expr]) -> Vec<Expr> {
        let (checks, starts): (_, Vec<_>) =
            (subproblem.checks.start.clone(), subproblem.first_steps().cloned().collect());
        if !subproblem.plant.masks() {
            return self.mend(subproblem, wanted.to_vec(), &checks, starts);
        }
        // It has to be in some piece of the cover too, if the secret run starts in the secret set.
        let (plant, mut choices) = (subproblem.plant, Vec::new());
        let mut is_secret = Tape::new(&subproblem.graph, [plant.secret.on_its_side.0]);
        let pieces = if starts.iter().any(|start| is_secret.run(start).holds(0)) {
            subproblem.checks.pieces.clone()
        } else {
            vec![Vec::new()]
        };
        for piece in pieces {
            let checks = [piece, checks.clone()].concat();
            let values = self.mend(subproblem, wanted.to_vec(), &checks, starts.clone());
            let there = plant.as_decoy_states(&values);
            let is_open = rewrite_condition(&mut subproblem.graph, plant.decoy.may_start, &there);
            let distance = distance(subproblem, Priority::Outputs, [&values, wanted]);
            choices.push(Choice { distance, is_open, values });
        }
        best(&mut subproblem.graph, &choices).unwrap_or_else(|| wanted.to_vec())
    }

    /// Mends the checks that fail at some of the points.
    fn mend(
        &mut self,
        subproblem: &mut Subproblem,
        mut state: Vec<Expr>,
        checks: &[Check],
        mut points: Vec<Vec<f64>>,
    ) -> Vec<Expr> {
        let (plant, graph) = (subproblem.plant, &mut subproblem.graph);
        let mut mended: Vec<(Expr, usize)> = Vec::new();
        for _ in 0..PASSES {
            let before = mended.len();
            for check in checks {
                if mended.iter().any(|(excess, _)| *excess == check.excess) {
                    continue;
                }
                let excess = rewrite(graph, check.excess, &plant.as_decoy_states(&state));
                points.iter_mut().for_each(|point| point.resize(self.parameters.end(), 0.0));
                let mut tape = Tape::new(graph, [excess.0]);
                let shares: Vec<f64> =
                    points.iter().map(|point| tape.run(point).value(0) / check.scale).collect();
                if shares.iter().all(|share| *share <= check.limit()) {
                    continue;
                }
                let Some((index, gain, rest)) = movable(plant, graph, check.excess, &mended) else {
                    continue;
                };
                let rest = rewrite(graph, rest, &plant.as_decoy_states(&state));
                let depth = check.scale * shares.iter().copied().fold(0.0, f64::max);
                let overshoot = self.overshoot(graph, check, depth);
                let Some(edge) = edge(plant, graph, check, index, &gain, [rest, overshoot]) else {
                    continue;
                };
                state[index] = match shares.iter().all(|share| *share >= -NOISE) {
                    true => edge,
                    false if gain.is_positive() => graph.min(vec![state[index], edge]),
                    false => graph.max(vec![state[index], edge]),
                };
                mended.push((check.excess, index));
            }
            if mended.len() == before {
                break;
            }
        }
        state
    }

    /// By how much the edge of a check is passed, which some points miss by `depth`.
    fn overshoot(&mut self, graph: &mut Graph, check: &Check, depth: f64) -> Expr {
        if !check.strict && !self.overshoots_always {
            return graph.constant(Rational::ZERO);
        }
        let slight = (SLIGHT * depth).max(100.0 * STRICT * check.scale);
        let most = if self.overshoots_always { check.scale } else { slight };
        let add = || self.parameters.add(graph, 0.0, most);
        *self.overshoots.entry(check.excess).or_insert_with(add)
    }
}

/// The value of a state at which `gain · state + rest` passes the check by the overshoot, or the
/// nearest of its values that passes if it is a mode.
fn edge(
    plant: &PlantPair,
    graph: &mut Graph,
    check: &Check,
    state: usize,
    gain: &Rational,
    [rest, overshoot]: [Expr; 2],
) -> Option<Expr> {
    if let Some(levels) = &plant.variables[state].values {
        let rest = graph.as_constant(rest)?;
        let excess = |level: &&Rational| gain * *level + rest;
        let passes = |level: &&Rational| {
            excess(level).is_negative() || !check.strict && excess(level).is_zero()
        };
        let nearest = levels.iter().filter(passes).max_by_key(excess)?;
        return Some(graph.constant(nearest.clone()));
    }
    let rest = total(graph, [rest, overshoot]);
    Some(graph.scaled(-Rational::ONE / gain, rest))
}

/// The state to move for an excess that is affine in it, with its gain and the rest: if possible
/// one that was not moved before, then one that the observer does not see, and then the strongest.
fn movable(
    plant: &PlantPair,
    graph: &mut Graph,
    excess: Expr,
    mended: &[(Expr, usize)],
) -> Option<(usize, Rational, Expr)> {
    let seen = graph.variables_in(plant.secret.outputs.iter().map(|output| output.0));
    let options = graph.variables_in([excess.0]).into_iter().filter_map(|variable| {
        let (gain, rest) = constant_slope(graph, excess, variable)?;
        Some((variable - plant.twin(0), gain, rest))
    });
    let rank = |(state, gain, _): &(usize, Rational, Expr)| {
        let is_moved = mended.iter().any(|(_, moved)| moved == state);
        (is_moved, seen.contains(state), -gain.to_f64().abs() * plant.width(*state))
    };
    options.reduce(|best, next| if rank(&next) < rank(&best) { next } else { best })
}

/// The start plus an affine function of the telling states, and of each state itself.
pub fn adjusted(
    subproblem: &mut Subproblem,
    parameters: &mut Parameters,
    mut start: Vec<Expr>,
) -> Vec<Expr> {
    let plant = subproblem.plant;
    let spread = |state: usize| extent(subproblem.first_steps().map(|step| step[state]));
    let spreads: Vec<(f64, f64)> = plant.states().map(spread).collect();
    let (graph, telling) = (&mut subproblem.graph, plant.telling_states());
    let pinned = pinned(plant, graph, &subproblem.checks.start);
    let open = neighbours(plant, &telling)
        .into_iter()
        .filter(|state| !plant.is_discrete(*state) && !pinned.contains(state));
    for state in open.take(MOST_ADJUSTED) {
        let width = plant.width(state);
        let mut terms = vec![start[state]];
        let others = telling.iter().copied().filter(|other| *other != state).take(MOST_TELLING);
        for source in [state].into_iter().chain(others) {
            let (lower, upper) = spreads[source];
            if upper - lower > NOISE * plant.width(source) {
                let centre = simplest(0.75 * lower + 0.25 * upper, 0.25 * lower + 0.75 * upper);
                let offset = plus(graph, plant.secret.state[source], -centre);
                terms.push(parameters.times(graph, width / (upper - lower), offset));
            }
        }
        // Earlier parameters are the first to be left at zero, and a shift is plainer than a slope.
        terms.push(parameters.add(graph, -width, width));
        start[state] = total(graph, terms);
    }
    start
}

/// The states that two opposite checks hold at one value.
fn pinned(plant: &PlantPair, graph: &mut Graph, checks: &[Check]) -> Vec<usize> {
    let pin = |check: &Check| {
        let opposite = graph.negated(check.excess);
        let opposite = rewrite(graph, opposite, &[]);
        let [variable] = graph.variables_in([opposite.0])[..] else { return None };
        checks.iter().any(|other| other.excess == opposite).then(|| variable - plant.twin(0))
    };
    checks.iter().filter_map(pin).collect()
}

/// All the states, those first that share a step with the given ones, then their neighbours, and so on.
fn neighbours(plant: &PlantPair, first: &[usize]) -> Vec<usize> {
    let mut order = first.to_vec();
    for visited in plant.states() {
        if visited == order.len() {
            order.extend(plant.states().find(|state| !order.contains(state)));
        }
        let from = order[visited];
        let is_linked =
            |it: &usize| plant.reads[from].contains(it) || plant.reads[*it].contains(&from);
        let new: Vec<_> =
            plant.states().filter(|it| is_linked(it) && !order.contains(it)).collect();
        order.extend(new);
    }
    order
}
