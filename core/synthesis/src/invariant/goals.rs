//! What has to be shown of a pair of runs, and over which sets.

use std::cmp::Ordering;
use std::rc::Rc;

use opacert_lp::Row;
use opacert_model::{ClosedLoop, Expr, Graph, PairState, Stage};

use super::ties::Tie;
use crate::algebra::{extremes_of, range_of, rewrite, rewrite_condition};
use crate::checks::Check;
use crate::maximiser::{Domain, Objective};
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

/// Something that has to stay at or below zero.
#[derive(Clone, Debug)]
pub struct Goal {
    pub stage: Stage,
    pub objective: Objective,
    pub strict: bool,
}

fn bindings(plant: &PlantPair, pair: &PairState) -> Vec<(usize, Expr)> {
    [plant.as_states(&pair.secret), plant.as_decoy_states(&pair.decoy)].concat()
}

/// That the subproblem's checks pass, and that the ties hold. `values` are the coordinates by stage.
pub fn goals(
    Subproblem { plant, checks, .. }: &Subproblem,
    system: &mut ClosedLoop,
    ties: &[Tie],
    values: &[Rc<[Expr]>; 3],
) -> Vec<Goal> {
    let ClosedLoop { graph, pairs, inputs: [_, input], .. } = system;
    let [start, now, next] = pairs.each_ref().map(|pair| bindings(plant, pair));
    let mut gaps = Vec::new();
    for tie in ties {
        let (gap, scale) = (tie.gap().build(graph), plant.width(tie.variable));
        gaps.extend([gap, graph.negated(gap)].map(|excess| Check::new(excess, scale)));
    }
    let at = |stage: Stage| values[stage as usize].iter().copied().enumerate().collect();
    let mut goals = Vec::new();
    for (stage, checks, bindings) in [
        (Stage::Start, &checks.start, start),
        (Stage::Now, &checks.of_a_pair(plant), now.clone()),
        (Stage::Step, &checks.input, [now, plant.as_inputs(input)].concat()),
        (Stage::Step, &[&checks.state[..], &checks.fence].concat(), next),
        (Stage::Start, &gaps, at(Stage::Start)),
        (Stage::Step, &gaps, at(Stage::Step)),
    ] {
        if stage != Stage::Step || plant.problem.horizon != Some(0) {
            goals.extend(checks.iter().filter_map(|check| goal(graph, stage, check, &bindings)));
        }
    }
    goals
}

/// `None` if the check passes everywhere on its face.
fn goal(graph: &mut Graph, stage: Stage, check: &Check, at: &[(usize, Expr)]) -> Option<Goal> {
    let (excess, Check { strict, scale, .. }) = (rewrite(graph, check.excess, at), *check);
    if graph.as_constant(excess).is_some_and(|it| it.is_negative() || it.is_zero() && !strict) {
        return None;
    }
    let given = check.given.map(|given| rewrite_condition(graph, given, at));
    let terms: Rc<[Expr]> = match stage {
        Stage::Now => extremes_of(graph, excess, Ordering::Less).into(),
        _ => [excess].into(),
    };
    let parts = (0..terms.len()).map(|term| Row::offset(term, 0.0)).collect();
    let objective = Objective { terms, parts, given, positive: Vec::new(), scale };
    Some(Goal { stage, objective, strict })
}

/// The loop's domains in the free coordinates, with the subproblem's starts.
pub fn domains(
    Subproblem { plant, starts, .. }: &Subproblem,
    ClosedLoop { graph, pairs, domains: [_, now, step], .. }: &mut ClosedLoop,
    anchor: &[Expr],
    free: &[usize],
) -> [Domain; 3] {
    let mut ranges = plant.ranges.clone();
    for (state, anchor) in range_of(graph, anchor, &plant.intervals()).into_iter().enumerate() {
        let range = &plant.variables[state].interval();
        let offsets = range.plus(&anchor.as_ref().unwrap_or(range).negated());
        ranges[plant.twin(state)] = (offsets.lower.to_f64(), offsets.upper.to_f64());
    }
    let at_pair = bindings(plant, &pairs[Stage::Now as usize]);
    let [now, step] = [*now, *step].map(|set| rewrite_condition(graph, set, &at_pair));
    let mut before_the_end = ranges.clone();
    before_the_end[plant.step()].1 = (ranges[plant.step()].1 - 1.0).max(0.0);
    [
        (*starts, ranges.clone(), plant.states().collect()),
        (now, ranges, free.to_vec()),
        (step, before_the_end, free.iter().copied().chain(plant.inputs()).collect()),
    ]
    .map(|(set, ranges, variables)| Domain::new(graph, set, ranges, variables, plant.twin(0)))
}
