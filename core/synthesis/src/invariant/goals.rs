//! What has to be shown of a pair of runs, and over which sets.

use std::cmp::Ordering;

use opacert_model::{Cond, Expr, Graph, Interval};

use crate::algebra::{extremes_of, range_of, rewrite, rewrite_condition};
use crate::checks::Check;
use crate::maximiser::{Combination, Domain, Objective};
use crate::plant::PlantPair;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Over the secret starts.
    Start,
    /// Over the related pairs.
    Now,
    /// Over the related pairs and the inputs that are available there.
    Step,
}

/// Something that has to stay at or below zero.
#[derive(Clone, Debug)]
pub struct Goal {
    pub stage: Stage,
    pub objective: Objective,
    pub strict: bool,
}

pub fn goals_of(
    graph: &mut Graph,
    stage: Stage,
    checks: &[Check],
    bindings: &[(usize, Expr)],
) -> Vec<Goal> {
    let goal = |check: &Check| {
        let excess = rewrite(graph, check.excess, bindings);
        let given = check.given.map(|given| rewrite_condition(graph, given, bindings));
        let is_met = graph
            .as_constant(excess)
            .is_some_and(|value| value.is_negative() || value.is_zero() && !check.strict);
        let parts = if stage == Stage::Now {
            extremes_of(graph, excess, Ordering::Less)
        } else {
            vec![excess]
        };
        let parts = parts
            .into_iter()
            .map(|part| Combination { terms: vec![(1.0, part)], constant: 0.0 })
            .collect();
        (!is_met).then_some(Goal {
            stage,
            objective: Objective { parts, given, positive: Vec::new(), scale: check.scale },
            strict: check.strict,
        })
    };
    checks.iter().filter_map(goal).collect()
}

pub fn domains(
    plant: &PlantPair,
    graph: &mut Graph,
    starts: Cond,
    anchor: &[Expr],
    free: &[usize],
    at_pair: &[(usize, Expr)],
) -> [Domain; 3] {
    let mut ranges = plant.ranges.clone();
    for (state, anchor) in range_of(graph, anchor, &plant.intervals()).into_iter().enumerate() {
        let range: &Interval = &plant.variables[state].range;
        let offsets = range.plus(&anchor.as_ref().unwrap_or(range).negated());
        ranges[plant.twin(state)] = (offsets.lower.to_f64(), offsets.upper.to_f64());
    }
    let mut partners: Vec<usize> = (0..ranges.len()).collect();
    plant.states().for_each(|state| partners.swap(state, plant.twin(state)));
    let now = vec![plant.window[0], plant.decoy.is_state];
    let step = [&now[..], &[plant.secret.is_input, plant.window[1]]].concat();
    let [now, step] = [now, step].map(|premises| {
        let premises = graph.all(premises);
        rewrite_condition(graph, premises, at_pair)
    });
    let mut before_the_end = ranges.clone();
    before_the_end[plant.step()].1 = (ranges[plant.step()].1 - 1.0).max(0.0);
    let with_inputs = free.iter().copied().chain(plant.inputs()).collect();
    [
        Domain::new(graph, starts, ranges.clone(), plant.states().collect(), partners.clone()),
        Domain::new(graph, now, ranges, free.to_vec(), partners.clone()),
        Domain::new(graph, step, before_the_end, with_inputs, partners),
    ]
}
