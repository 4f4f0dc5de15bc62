//! The secret run and a given decoy as one system, and what has to be shown of it.
//!
//! Its coordinates are the secret run's states, the decoy's offsets from its anchor (in the
//! variables of the decoy's states) and the step. Tied coordinates are substituted away.

use std::cell::RefCell;

use fastrand::Rng;
use opacert_lp::{Affine, Row};
use opacert_model::{Expr, Graph, Rational};
use opacert_numeric::Tape;

pub use super::goals::{Goal, Stage};
use super::goals::{domains, goals_of};
use super::samples::Samples;
use super::ties::{self, Tie};
use crate::algebra::{rewrite_all, tape};
use crate::checks::Check;
use crate::decoy::Decoy;
use crate::maximiser::{
    Combination, Domain, Fact, Maximiser, Objective, Peak, Question, float_row,
};
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::NOISE;

/// The random points from which a search starts, beside the hints.
const SEEDS: usize = 8;

/// Forms of which at least one is at or below zero.
pub type Clause = Vec<Affine>;

pub struct Pair<'a> {
    pub plant: &'a PlantPair,
    pub meter: &'a Meter<'a>,
    pub maximiser: Maximiser<'a>,
    pub samples: Samples<'a>,
    pub ties: Vec<Tie>,
    /// The coordinates that are not tied.
    pub free: Vec<usize>,
    /// By stage, each variable's value: at the start, now, and after the step.
    values: [Vec<Expr>; 3],
    domains: [Domain; 3],
    pub decoy_state: Vec<Expr>,
    pub decoy_input: Vec<Expr>,
    /// Each variable's next value.
    pub next: RefCell<Tape>,
    pub goals: Vec<Goal>,
    hints: Vec<Vec<f64>>,
    rng: RefCell<Rng>,
}

/// The variables at a step at which the two states are as given.
fn coordinates(
    plant: &PlantPair,
    graph: &mut Graph,
    anchor: &[Expr],
    [secret, decoy]: [&[Expr]; 2],
    step: Expr,
) -> Vec<Expr> {
    let anchor = rewrite_all(graph, anchor, &plant.as_states(secret));
    let offsets: Vec<Expr> =
        decoy.iter().zip(anchor).map(|(state, anchor)| graph.difference(*state, anchor)).collect();
    rewrite_all(graph, &[secret, &plant.input, &offsets, &[step]].concat(), &[])
}

fn tie_offsets_to_zero(plant: &PlantPair, ties: &mut Vec<Tie>) {
    ties.retain(|tie| !plant.decoy_states().contains(&tie.variable));
    ties.extend(plant.decoy_states().map(|variable| Tie { variable, value: Affine::default() }));
}

/// That the subproblem's checks pass for a decoy with this start, input and next state.
fn goals_of_the_decoy(
    subproblem: &Subproblem,
    graph: &mut Graph,
    at_pair: &[(usize, Expr)],
    [start, input, next]: [&[Expr]; 3],
) -> Vec<Goal> {
    let Subproblem { plant, checks, .. } = subproblem;
    let mut goals = goals_of(graph, Stage::Start, &checks.start, &plant.as_decoy_states(start));
    goals.extend(goals_of(graph, Stage::Now, &checks.of_a_pair(plant), at_pair));
    let at_input = [at_pair, &plant.as_inputs(input)].concat();
    goals.extend(goals_of(graph, Stage::Step, &checks.input, &at_input));
    goals.extend(goals_of(graph, Stage::Step, &checks.state, &plant.as_decoy_states(next)));
    goals
}

/// That the ties hold where the variables have these values.
fn goals_of_ties(
    plant: &PlantPair,
    graph: &mut Graph,
    ties: &[Tie],
    stage: Stage,
    values: &[Expr],
) -> Vec<Goal> {
    let values: Vec<_> = values.iter().copied().enumerate().collect();
    let checks = ties.iter().flat_map(|tie| {
        let gap = tie.gap().build(graph);
        [gap, graph.negated(gap)].map(|excess| Check::new(excess, plant.width(tie.variable)))
    });
    let checks: Vec<Check> = checks.collect();
    goals_of(graph, stage, &checks, &values)
}

impl<'a> Pair<'a> {
    /// With `everywhere`, nothing that was seen of the secret runs is taken for granted.
    pub fn new(
        subproblem: &Subproblem<'a>,
        decoy: &Decoy,
        mut samples: Samples<'a>,
        everywhere: bool,
    ) -> Self {
        let (plant, mut graph) = (subproblem.plant, subproblem.graph.clone());
        let now: Vec<Expr> =
            (0..plant.variables.len()).map(|index| graph.variable(index)).collect();
        let at_anchor = samples.anchor.iter().zip(&plant.decoy.state);
        let decoy_state: Vec<Expr> = at_anchor
            .map(|(anchor, offset)| {
                graph.sum(vec![(Rational::ONE, *anchor), (Rational::ONE, *offset)], Rational::ZERO)
            })
            .collect();
        let placed = plant.as_decoy_states(&decoy_state);
        let decoy_input = rewrite_all(&mut graph, &decoy.input, &placed);
        let moved = [placed.clone(), plant.as_inputs(&decoy_input)].concat();
        let decoy_next = rewrite_all(&mut graph, &plant.decoy.next, &moved);
        let first = graph.constant(Rational::ZERO);
        let later = graph.sum(vec![(Rational::ONE, now[plant.step()])], Rational::ONE);
        let [start, next] = [
            ([&plant.secret.state[..], &decoy.start], first),
            ([&plant.secret.next[..], &decoy_next], later),
        ]
        .map(|(states, step)| coordinates(plant, &mut graph, &samples.anchor, states, step));

        let clock = plant.problem.horizon.map(|_| plant.step());
        let mut free: Vec<usize> =
            clock.into_iter().chain(plant.states()).chain(plant.decoy_states()).collect();
        let mut ties =
            if everywhere { Vec::new() } else { ties::observed(plant, &free, &samples.points) };
        if decoy.is_anchored {
            tie_offsets_to_zero(plant, &mut ties);
        }
        if !everywhere {
            let steps = samples.with_successors();
            ties::keep_lasting(plant, &mut ties, &free, &steps, &mut tape(&graph, &next));
        }
        free.retain(|variable| ties.iter().all(|tie| tie.variable != *variable));
        let tied: Vec<_> =
            ties.iter().map(|tie| (tie.variable, tie.value.build(&mut graph))).collect();
        let [now, next, decoy_state, decoy_input, decoy_next] =
            [now, next, decoy_state, decoy_input, decoy_next]
                .map(|values| rewrite_all(&mut graph, &values, &tied));

        let at_pair = [plant.as_states(&now), plant.as_decoy_states(&decoy_state)].concat();
        let formulas = [&decoy.start[..], &decoy_input, &decoy_next];
        let mut goals = goals_of_the_decoy(subproblem, &mut graph, &at_pair, formulas);
        goals.extend(goals_of_ties(plant, &mut graph, &ties, Stage::Start, &start));
        goals.extend(goals_of_ties(plant, &mut graph, &ties, Stage::Step, &next));
        goals.retain(|goal| goal.stage != Stage::Step || plant.problem.horizon != Some(0));

        let domains =
            domains(plant, &mut graph, subproblem.starts, &samples.anchor, &free, &at_pair);
        subproblem.meter.spend(2 * graph.size() + samples.points.len() * plant.variables.len() / 8);
        Self {
            plant,
            meter: subproblem.meter,
            hints: subproblem.hints.iter().map(|hint| samples.in_offsets(hint.clone())).collect(),
            next: RefCell::new(tape(&graph, &next)),
            maximiser: Maximiser::new(graph, subproblem.meter),
            rng: RefCell::new(subproblem.runner.rng.clone()),
            values: [start, now, next],
            samples,
            ties,
            free,
            domains,
            decoy_state,
            decoy_input,
            goals,
        }
    }

    pub fn value(&self, stage: Stage, variable: usize) -> Expr {
        self.values[stage as usize][variable]
    }

    pub fn domain(&self, stage: Stage) -> &Domain {
        &self.domains[stage as usize]
    }

    /// How much a row changes over the ranges of the states.
    pub fn span(&self, row: &Row<f64>) -> f64 {
        let changes =
            row.weights.iter().map(|(variable, weight)| weight.abs() * self.plant.width(*variable));
        Some(changes.sum()).filter(|span| *span > 0.0).unwrap_or(1.0)
    }

    /// That a clause holds at the start, or after a step.
    pub fn goal_for(&self, stage: Stage, clause: &[Affine]) -> Goal {
        let rows: Vec<Row<f64>> = clause.iter().map(|form| float_row(form, 1.0)).collect();
        let scale = rows.first().map_or(1.0, |row| self.span(row));
        let part = |row: &Row<f64>| {
            let factor = scale / self.span(row);
            let terms = row.weights.iter().map(|(variable, weight)| {
                (factor * weight, self.values[stage as usize][*variable])
            });
            Combination { terms: terms.collect(), constant: factor * row.constant }
        };
        Goal {
            stage,
            objective: Objective {
                parts: rows.iter().map(part).collect(),
                given: None,
                positive: Vec::new(),
                scale,
            },
            strict: false,
        }
    }

    /// The same for one form, where the others are above zero.
    pub fn goal_within(&self, stage: Stage, form: &Affine, cell: &[Affine]) -> Goal {
        let mut goal = self.goal_for(stage, &[std::slice::from_ref(form), cell].concat());
        goal.objective.positive = goal.objective.parts.split_off(1);
        goal
    }

    pub fn question<'q>(&'q self, goal: &'q Goal, facts: &'q [Fact]) -> Question<'q> {
        let facts = if goal.stage == Stage::Start { &[] } else { facts };
        Question {
            objective: &goal.objective,
            domain: self.domain(goal.stage),
            facts,
            is_hasty: false,
        }
    }

    /// The highest point above `floor` that is found where the facts hold.
    pub fn maximise(
        &self,
        goal: &Goal,
        facts: &[Fact],
        floor: f64,
        earlier: Option<&Peak>,
    ) -> Option<Peak> {
        let known =
            earlier.map(|peak| &peak.point).into_iter().chain(self.hints.iter().rev()).cloned();
        let random = (0..SEEDS + 2 * self.hints.len()).map(|index| self.seed(index));
        self.maximiser.maximise(self.question(goal, facts), floor, known.chain(random))
    }

    /// A quick search from an earlier peak, which may well miss the highest point.
    pub fn climb_from(&self, earlier: &Peak, goal: &Goal, facts: &[Fact]) -> Option<Peak> {
        let question = Question { is_hasty: true, ..self.question(goal, facts) };
        self.maximiser.maximise(question, f64::NEG_INFINITY, [earlier.point.clone()])
    }

    /// The worst point at which the goal is missed although the facts hold, if one is found.
    pub fn violation(&self, goal: &Goal, facts: &[Fact]) -> Option<Peak> {
        let noise = NOISE * goal.objective.scale;
        let peak = self.maximise(goal, facts, if goal.strict { -noise } else { noise }, None)?;
        (peak.value > noise || peak.is_attained).then_some(peak)
    }

    /// A sample, or a point of the samples' extent or of the ranges, with extreme inputs.
    fn seed(&self, index: usize) -> Vec<f64> {
        let mut rng = self.rng.borrow_mut();
        let mut point = self.samples.points[rng.usize(..self.samples.points.len())].clone();
        for (variable, value) in point.iter_mut().enumerate() {
            let is_state = self.plant.states().contains(&variable);
            let (low, high) = match index % 3 {
                _ if variable == self.plant.step() => continue,
                _ if self.plant.inputs().contains(&variable) => self.plant.ranges[variable],
                0 => continue,
                1 if is_state => self.plant.ranges[variable],
                _ => self.samples.extent[variable],
            };
            let share =
                if is_state && index.is_multiple_of(2) { rng.f64() } else { f64::from(rng.bool()) };
            *value = low + share * (high - low);
        }
        point
    }
}

pub fn as_fact(clause: &Clause) -> Fact {
    clause.iter().map(|form| float_row(form, -1.0)).collect()
}
