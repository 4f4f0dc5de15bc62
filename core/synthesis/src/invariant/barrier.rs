//! A barrier in a pair's coordinates: made short, and turned into a solution.

use opacert_lp::Row;
use opacert_model::{Expr, Graph, Rational};

use super::ellipsoid::Ellipsoid;
use super::goals::Goal;
use super::pair::{Clause, Pair, Stage, as_fact};
use super::timed::Schedule;
use crate::algebra::{differences, is_below, rewrite_all};
use crate::decoy::Decoy;
use crate::maximiser::Fact;
use crate::solution::Solution;

/// All of its parts hold, and so do the pair's ties.
#[derive(Default)]
pub struct Barrier {
    pub clauses: Vec<Clause>,
    pub schedules: Vec<Schedule>,
    pub ellipsoids: Vec<Ellipsoid>,
}

impl From<Vec<Clause>> for Barrier {
    fn from(clauses: Vec<Clause>) -> Self {
        Self { clauses, ..Self::default() }
    }
}

impl Barrier {
    /// Goes back from offsets to the decoy's own states.
    pub fn solution(&self, pair: &Pair, decoy: &Decoy) -> Solution {
        let (plant, mut graph) = (pair.plant, pair.formulas.graph.clone());
        let mut parts = Vec::new();
        for tie in &pair.ties {
            let gap = tie.gap().build(&mut graph);
            parts.push(graph.abs(gap));
        }
        for clause in &self.clauses {
            let options = clause.iter().map(|form| form.build(&mut graph)).collect();
            parts.push(graph.min(options));
        }
        for (form, offsets) in &self.schedules {
            let (value, offset) =
                (form.build(&mut graph), by_step(&mut graph, plant.step(), 0, offsets));
            parts.push(graph.difference(value, offset));
        }
        parts.extend(self.ellipsoids.iter().map(|ellipsoid| ellipsoid.excess(&mut graph)));
        let barrier =
            if parts.is_empty() { graph.constant(Rational::ZERO) } else { graph.max(parts) };

        let offsets = differences(&mut graph, &plant.decoy.state, &pair.samples.anchor);
        let formulas = [&[barrier], &pair.decoy_input[..]].concat();
        let mut input = rewrite_all(&mut graph, &formulas, &plant.as_decoy_states(&offsets));
        Solution {
            barrier: input.remove(0),
            graph,
            start: decoy.start.clone(),
            input,
            calls: Vec::new(),
        }
    }
}

/// A balanced decision tree that gives one value for each step from `first` on.
fn by_step(graph: &mut Graph, step: usize, first: usize, values: &[Rational]) -> Expr {
    if values.iter().all(|value| *value == values[0]) {
        return graph.constant(values[0].clone());
    }
    let half = values.len() / 2;
    let early = by_step(graph, step, first, &values[..half]);
    let late = by_step(graph, step, first + half, &values[half..]);
    let is_early = is_below(graph, step, ((first + half) as i64).into());
    graph.choose(is_early, early, late)
}

/// The clauses that the goals need, and that those need in turn, if they are enough.
/// The `known` ones hold anyway.
pub fn needed(pair: &Pair, clauses: &[Clause], known: &[Clause]) -> Option<Vec<Clause>> {
    let all: Vec<Fact> = clauses.iter().chain(known).map(as_fact).collect();
    let mut open: Vec<Goal> = pair.later_goals().filter(|_| !clauses.is_empty()).cloned().collect();
    let (mut kept, mut facts) = (Vec::new(), all[clauses.len()..].to_vec());
    while let Some(goal) = open.last() {
        let Some(peak) = pair.violation(goal, &facts) else {
            open.pop();
            continue;
        };
        let searched = pair.domain(goal.stage).searched(&pair.formulas.graph, &goal.objective);
        let is_searched = |row: &Row| row.columns().all(|variable| searched.contains(&variable));
        let depth = |index: &usize| pair.excess(&all[*index])(&peak.point);
        let cuts =
            |at: &usize| !kept.contains(at) && all[*at].iter().all(is_searched) && depth(at) > 0.0;
        // The rows that hold the goal back when all are there are the ones that it rests on.
        let support = pair.maximise(goal, &all, None).unwrap_or_default().duals;
        let is_support = |index: &usize| support.iter().any(|(fact, _)| fact == index);
        let order =
            |a: &_, b: &_| is_support(a).cmp(&is_support(b)).then(depth(a).total_cmp(&depth(b)));
        let best = (0..clauses.len()).filter(cuts).max_by(order)?;
        kept.push(best);
        facts.push(all[best].clone());
        open.push(pair.goal_for(Stage::Step, &clauses[best]));
    }
    kept.sort_unstable();
    Some(kept.into_iter().map(|index| clauses[index].clone()).collect())
}
