//! The secret run, with further variables for what its followers remember.

use std::rc::Rc;

use opacert_lp::Row;
use opacert_model::{Cond, Expr, Graph, Rational};
use opacert_numeric::conjuncts;
use opacert_plant::Run;

use super::notches::Notches;
use crate::algebra::{at_most, plus, tape};
use crate::checks::Checks;
use crate::maximiser::{Domain, Formulas, Maximiser, Objective};
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::subproblem::Subproblem;

/// Formulas to put in the place of some variables.
pub type Bindings = Vec<(usize, Expr)>;

/// A variable that is remembered.
#[derive(Clone, Copy)]
pub struct Slot {
    pub variable: usize,
    /// The state that it goes with.
    pub state: usize,
    pub start: Expr,
    pub next: Expr,
}

pub struct Space<'a> {
    pub plant: &'a PlantPair,
    pub meter: &'a Meter<'a>,
    pub checks: &'a Checks,
    pub notches: &'a Notches,
    pub graph: Graph,
    /// The plant's variables come first.
    pub ranges: Vec<(f64, f64)>,
    /// What the secret run's start says about the states that never change.
    pub lasting: Cond,
    /// That the secret run may take its step.
    pub steps: Cond,
    /// The followers' aim, if that has to be remembered.
    pub aim: Option<Slot>,
    /// The value of the notched state at which its offset reaches the wall.
    pub bend: Rational,
    /// The secret run's variables after a step.
    next: Bindings,
}

impl<'a> Space<'a> {
    pub fn new(subproblem: &'a Subproblem<'a>, notches: &'a Notches, offset: &Rational) -> Self {
        let Subproblem { plant, meter, checks, .. } = subproblem;
        let mut graph = subproblem.graph.clone();
        let mut lasting = conjuncts(&graph, plant.secret.may_start);
        lasting.retain(|it| graph.variables_in([it.0]).into_iter().all(|at| plant.is_constant(at)));
        let lasting = graph.all(lasting);
        let mut steps = vec![lasting, plant.window[0], plant.secret.is_input, plant.window[1]];
        let (step, mut next) = (graph.variable(plant.step()), plant.as_states(&plant.secret.next));
        if let Some(horizon) = plant.problem.horizon {
            steps.push(at_most(&mut graph, step, horizon as i64 - 1));
            next.push((plant.step(), plus(&mut graph, step, 1)));
        }
        let (steps, ranges) = (graph.all(steps), plant.ranges.clone());
        let range = plant.variables[notches.state].interval();
        let bend = if offset.is_negative() { range.lower } else { range.upper } - offset;
        Self { plant, meter, checks, notches, graph, ranges, lasting, steps, aim: None, bend, next }
    }

    /// The variables at the start and after a step, with this memory. The first aim is left open.
    pub fn bindings(&mut self, memory: &[Slot]) -> [Bindings; 2] {
        let mut first = vec![(self.plant.step(), self.graph.constant(Rational::ZERO))];
        first.extend(memory.iter().map(|slot| (slot.variable, slot.start)));
        let next = memory.iter().chain(&self.aim).map(|slot| (slot.variable, slot.next));
        [first, next.chain(self.next.iter().copied()).collect()]
    }

    /// The first point of a run, with its aim.
    pub fn start_of(&self, run: &Run) -> Vec<f64> {
        let mut point = run.points[0].clone();
        point.resize(self.ranges.len(), 0.0);
        if let Some(Slot { variable, start, .. }) = self.aim {
            point[variable] = tape(&self.graph, &[start]).run(&point).value(0);
        }
        point
    }

    /// A new variable, and its index.
    pub fn add(&mut self, range: (f64, f64)) -> (usize, Expr) {
        self.ranges.push(range);
        (self.ranges.len() - 1, self.graph.variable(self.ranges.len() - 1))
    }

    /// The set, for searches of formulas in these terms.
    pub fn domain(&self, set: Cond, terms: &[Expr]) -> Domain {
        let used = self.graph.variables_in(terms.iter().map(|term| term.0).chain([set.0]));
        Domain::new(&self.graph, set, self.ranges.clone(), used, 0)
    }

    /// Points for a search to begin at.
    pub fn seeds(&self) -> [Vec<f64>; 3] {
        let at = |share: f64| self.ranges.iter().map(move |(low, high)| low + share * (high - low));
        [0.5, 0.0, 1.0].map(|share| at(share).collect())
    }

    /// Whether a point is found at which all the conditions hold.
    pub fn is_possible(&mut self, parts: Vec<Cond>) -> bool {
        let (set, one) = (self.graph.all(parts), self.graph.constant(Rational::ONE));
        let terms: Rc<[Expr]> = Rc::new([one, self.plant.secret.state[self.notches.state]]);
        let (formulas, domain) = (Formulas::new(self.graph.clone()), self.domain(set, &terms));
        let parts = vec![Row::offset(0, 0.0)];
        let objective = Objective { terms, parts, given: None, positive: Vec::new(), scale: 1.0 };
        let maximiser = Maximiser::new(&formulas, self.meter, &objective, &domain, &[]);
        maximiser.maximise(0.0, self.seeds(), false).is_some()
    }
}
