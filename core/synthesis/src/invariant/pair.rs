//! The closed loop of a given decoy in the coordinates of barriers, and the searches over it.
//!
//! The coordinates are the secret run's states, the decoy's offsets from its anchor (in the
//! variables of the decoy's states) and the step. Tied coordinates are substituted away.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;
use opacert_lp::{Affine, Row};
pub use opacert_model::Stage;
use opacert_model::{ClosedLoop, Expr, PairState};
use opacert_numeric::Tape;

use super::goals::{Goal, domains, goals};
use super::samples::Samples;
use super::ties::{self, Tie};
use crate::algebra::{differences, rewrite, rewrite_all, tape};
use crate::decoy::Decoy;
use crate::maximiser::{Domain, Fact, Formulas, Maximiser, Objective, Peak};
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;
use crate::tuning::NOISE;

/// The random points from which a search starts, beside the hints.
const SEEDS: usize = 8;

/// Forms of which at least one is at or below zero.
pub type Clause = Vec<Affine>;

pub fn as_fact(clause: &Clause) -> Fact {
    clause.iter().map(Affine::row).collect()
}

pub struct Pair<'a> {
    pub plant: &'a PlantPair,
    pub meter: &'a Meter<'a>,
    pub formulas: Formulas,
    pub samples: Samples<'a>,
    pub ties: Vec<Tie>,
    /// The coordinates that are not tied.
    pub free: Vec<usize>,
    /// By stage, each variable's value: at the start, now, and after the step.
    values: [Rc<[Expr]>; 3],
    domains: [Domain; 3],
    pub decoy_state: Vec<Expr>,
    pub decoy_input: Vec<Expr>,
    /// Each variable's next value.
    pub next: RefCell<Tape>,
    pub goals: Vec<Goal>,
    hints: Vec<Vec<f64>>,
    rng: RefCell<Rng>,
}

/// Replaces variables in the loop's present pair, in its next pair and in the decoy's input.
fn substitute(system: &mut ClosedLoop, bindings: &[(usize, Expr)]) {
    let ClosedLoop { graph, pairs: [_, later @ ..], inputs: [_, input], .. } = system;
    *input = rewrite_all(graph, input, bindings);
    for PairState { secret, decoy, step } in later {
        [*secret, *decoy] = [&*secret, decoy].map(|values| rewrite_all(graph, values, bindings));
        *step = rewrite(graph, *step, bindings);
    }
}

/// Each variable's value at the pair of a stage.
fn coordinates(plant: &PlantPair, it: &mut ClosedLoop, anchor: &[Expr], at: Stage) -> Rc<[Expr]> {
    let (graph, PairState { secret, decoy, step }) = (&mut it.graph, &it.pairs[at as usize]);
    let anchor = rewrite_all(graph, anchor, &plant.as_states(secret));
    let offsets = differences(graph, decoy, &anchor);
    rewrite_all(graph, &[secret, &it.inputs[0], &offsets, &[*step][..]].concat(), &[]).into()
}

impl<'a> Pair<'a> {
    /// With `everywhere`, nothing that was seen of the secret runs is taken for granted.
    pub fn new(
        subproblem: &Subproblem<'a>,
        decoy: &Decoy,
        mut samples: Samples<'a>,
        everywhere: bool,
    ) -> Self {
        let (plant, graph, anchor) = (subproblem.plant, subproblem.graph.clone(), &samples.anchor);
        let mut system = plant.closed_loop(graph, &decoy.start, &decoy.input);
        let placed = plant.decoy_states().zip(anchor).map(|(twin, anchor)| {
            let (offset, opposite) = (system.graph.variable(twin), system.graph.negated(*anchor));
            (twin, system.graph.difference(offset, opposite))
        });
        let placed: Vec<_> = placed.collect();
        substitute(&mut system, &placed);

        let clock = plant.problem.horizon.map(|_| plant.step());
        let mut free: Vec<usize> =
            clock.into_iter().chain(plant.states()).chain(plant.decoy_states()).collect();
        let mut ties = if everywhere { Vec::new() } else { ties::observed(&samples, &free) };
        if decoy.is_anchored {
            ties.retain(|tie| !plant.decoy_states().contains(&tie.variable));
            ties.extend(plant.decoy_states().map(|variable| Tie { variable, ..Tie::default() }));
        }
        if !everywhere {
            let next = coordinates(plant, &mut system, anchor, Stage::Step);
            ties::keep_lasting(&samples, &mut ties, &free, tape(&system.graph, &next));
        }
        free.retain(|variable| ties.iter().all(|tie| tie.variable != *variable));
        let tied = ties.iter().map(|tie| (tie.variable, tie.value.build(&mut system.graph)));
        let tied: Vec<_> = tied.collect();
        substitute(&mut system, &tied);

        let values = [Stage::Start, Stage::Now, Stage::Step]
            .map(|stage| coordinates(plant, &mut system, anchor, stage));
        let goals = goals(subproblem, &mut system, &ties, &values);
        let domains = domains(subproblem, &mut system, anchor, &free);
        let ClosedLoop { graph, pairs: [_, now, _], inputs: [_, decoy_input], .. } = system;
        subproblem.meter.spend(2 * graph.size() + samples.points.len() * plant.variables.len() / 8);
        Self {
            plant,
            meter: subproblem.meter,
            hints: subproblem.hints.iter().map(|hint| samples.in_offsets(hint.clone())).collect(),
            next: RefCell::new(tape(&graph, &values[Stage::Step as usize])),
            formulas: Formulas::new(graph),
            rng: RefCell::new(subproblem.runner.rng.clone()),
            decoy_state: now.decoy,
            values,
            samples,
            ties,
            free,
            domains,
            decoy_input,
            goals,
        }
    }

    pub fn value(&self, stage: Stage, variable: usize) -> Expr {
        self.values[stage as usize][variable]
    }

    pub fn affine(&self, value: Expr) -> Option<Affine> {
        Affine::of(&self.formulas.graph, value)
    }

    pub fn domain(&self, stage: Stage) -> &Domain {
        &self.domains[stage as usize]
    }

    /// The free ones among the decoy's offsets, and among the secret run's states.
    pub fn blocks(&self) -> [Vec<usize>; 2] {
        let free =
            |all: Range<usize>| all.filter(|variable| self.free.contains(variable)).collect();
        [self.plant.decoy_states(), self.plant.states()].map(free)
    }

    /// The goals that a barrier has to see to.
    pub fn later_goals(&self) -> impl Iterator<Item = &Goal> {
        self.goals.iter().filter(|goal| goal.stage != Stage::Start)
    }

    /// How much a row changes over the ranges of the states.
    pub fn span(&self, row: &Row) -> f64 {
        row.span(|variable| self.plant.width(variable))
    }

    /// How far a point is outside a fact: the least of its rows, each as a share of its span.
    pub fn excess(&self, fact: &Fact) -> impl Fn(&[f64]) -> f64 + use<> {
        let rows: Vec<Row> = fact.iter().map(|row| row.scaled(1.0 / self.span(row))).collect();
        move |point| rows.iter().map(|row| row.value_at(point)).fold(f64::INFINITY, f64::min)
    }

    /// That one of the forms is at or below zero at the start, or after a step.
    pub fn goal_for(&self, stage: Stage, clause: &[Affine]) -> Goal {
        let rows: Vec<Row> = clause.iter().map(Affine::row).collect();
        let scale = rows.first().map_or(1.0, |row| self.span(row));
        let parts = rows.iter().map(|row| row.scaled(scale / self.span(row))).collect();
        let terms = self.values[stage as usize].clone();
        let objective = Objective { terms, parts, given: None, positive: Vec::new(), scale };
        Goal { stage, objective, strict: false }
    }

    pub fn maximiser<'m>(&'m self, goal: &'m Goal, facts: &'m [Fact]) -> Maximiser<'m> {
        Maximiser::new(&self.formulas, self.meter, &goal.objective, self.domain(goal.stage), facts)
    }

    /// The highest point above `floor` that is found where the facts hold.
    pub fn above(
        &self,
        floor: f64,
        goal: &Goal,
        facts: &[Fact],
        last: Option<&Peak>,
    ) -> Option<Peak> {
        let known = last.map(|peak| &peak.point).into_iter().chain(self.hints.iter().rev());
        let random = (0..SEEDS + 2 * self.hints.len()).map(|index| self.seed(index));
        let facts = if goal.stage == Stage::Start { &[] } else { facts };
        self.maximiser(goal, facts).maximise(floor, known.cloned().chain(random), false)
    }

    /// The same with no floor. It begins at the last peak, if there is one.
    pub fn maximise(&self, goal: &Goal, facts: &[Fact], last: Option<&Peak>) -> Option<Peak> {
        self.above(f64::NEG_INFINITY, goal, facts, last)
    }

    /// The worst point at which the goal is missed although the facts hold, if one is found.
    pub fn violation(&self, goal: &Goal, facts: &[Fact]) -> Option<Peak> {
        let noise = NOISE * goal.objective.scale;
        let peak = self.above(if goal.strict { -noise } else { noise }, goal, facts, None)?;
        (peak.value > noise || !peak.is_unattained).then_some(peak)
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
