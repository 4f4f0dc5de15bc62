//! A catalogue survives if it is valid whatever error of some size each step of each run has.

use std::sync::Arc;

use opacert_kernel::flow::{Face, Span, Stepper};
use opacert_model::{
    Catalogue, Certificate, Evaluation, Evidence, FixedRun, Flow, Graph, Instance, Interval, Move,
    Obligation, PRECISION, Problem, Rational, Variable, conjuncts,
};
use opacert_plant::{distance, floats};

use super::accuracy::{dynamics, outputs, raise};
use super::disturbed;
use super::measure::{is_seen_exactly, sampler};
use super::retrial::{Failure, Retrial};
use super::runs::{Runs, drawn};
use crate::effort;

/// The symbols that the enclosure of a disturbed run keeps, for each state.
const SYMBOLS: usize = 16;
const RUNS: usize = 200;

impl Retrial<'_> {
    /// For an integrated model.
    pub fn catalogue(&self, catalogue: &Catalogue) -> Result<(), Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let mut errors = self.step.each.clone();
        raise(&mut errors, self.change_under(&itself(model))?.of_a_step);
        let [mut coarse, mut fine] = [model, reference].map(dynamics);
        for (run, tube) in catalogue.decoys.iter().zip(catalogue.tubes(model).centres) {
            let mut state = floats(&run.start);
            for input in run.inputs.iter().take(tube.len().saturating_sub(1)) {
                let point = [state, floats(input)].concat();
                state = fine.run(&point).values().collect();
                raise(&mut errors, coarse.run(&point).values().zip(&state).map(|(a, b)| a - b));
            }
        }
        self.covers_errors(catalogue, &errors)?.then_some(()).ok_or(Failure::doubt(
            "its decoys were not proved to do with an error of that size in every step",
        ))
    }

    /// Whether it is proved valid with several times these errors in each step of either run.
    pub fn covers_errors(&self, catalogue: &Catalogue, errors: &[f64]) -> Result<bool, Failure> {
        let (model, reference) = (self.question.problem(), self.reference.problem());
        let problem = disturbed::problem(model, errors).filter(|_| !is_seen_exactly(model));
        let Some(problem) = problem else { return Ok(false) };
        let mut centres = Vec::new();
        for run in catalogue.decoys.iter().take_while(|_| !self.stop.is_due()) {
            // Errors were measured only as far as the model's tube goes, and floats may miss some.
            let alone = Catalogue { decoys: vec![run.clone()] };
            let [coarse, fine] = [model, reference].map(|it| alone.tubes(it).centres.concat());
            let steps =
                outputs_despite_errors(&problem, run).into_iter().zip(fine).take(coarse.len());
            let both = |(own, fine): (Vec<Interval>, Vec<_>)| {
                own.iter().zip(fine).map(|(a, b)| a.hull(&b)).collect()
            };
            centres.push(steps.map(both).collect());
        }
        if !hold_simulated_runs(reference, &centres) {
            return Ok(false);
        }
        let empty = Evidence::Catalogue(Catalogue { decoys: Vec::new() }.into());
        let mut claim = empty.obligations(&problem);
        for flow in claim.iter_mut().filter_map(|query| query.flow.as_mut()) {
            let tubes = Arc::make_mut(flow).tubes.as_mut().expect("a catalogue has tubes");
            (tubes.centres, tubes.are_whole) = (centres.clone(), false);
        }
        self.proves_disturbed(&problem, claim, effort::BACKING)
    }
}

/// Whether each of some secret runs stays in one of the tubes. An output may magnify an error that is too small to show in its states.
fn hold_simulated_runs(problem: &Problem, centres: &[Vec<Vec<Interval>>]) -> bool {
    let mut outputs = outputs(problem);
    let (mut runs, delta) = (Runs::of(problem), problem.delta.to_f64());
    drawn(sampler(problem, Instance::is_secret_start), RUNS).iter().all(|start| {
        let run = runs.from(start, usize::MAX);
        let seen = Vec::from_iter(run.iter().map(|it| Vec::from_iter(outputs.run(it).values())));
        let is_close = |(own, centre): (&Vec<f64>, &Vec<Interval>)| {
            distance(problem, own.iter().zip(centre).map(|(a, b)| a - b.middle().to_f64())) <= delta
        };
        centres.iter().any(|tube| tube.len() >= seen.len() && seen.iter().zip(tube).all(is_close))
    })
}

/// Each run as its own decoy, by which the errors of secret runs alone are measured.
fn itself(problem: &Problem) -> Certificate {
    let mut graph = Graph::default();
    let mut decoy_start =
        Vec::from_iter((0..problem.decoy_variable(0)).map(|it| graph.variable(it)));
    let decoy_input = decoy_start.split_off(problem.states.len());
    let barrier = graph.constant(Rational::ONE);
    Certificate { graph, barrier, decoy_start, decoy_input, transient: None, is_flowpipe: true }
}

/// Enclosures of a run's outputs on the disturbed model, for as long as a decoy surely may make it.
/// Intervals alone would double the errors at every step.
fn outputs_despite_errors(problem: &Problem, run: &FixedRun) -> Vec<Vec<Interval>> {
    let mut it = Instance::new(problem);
    let (x, u) = (it.declare(&problem.states, ""), it.declare(&problem.inputs, ""));
    it.declare(&[Variable::within("step", Interval::point(Rational::ZERO))], "");
    let (may_start, outputs, next) = (it.is_decoy_start(&x), it.outputs(&x), it.next(&x, &u));
    let (may_step, stays) = (it.is_input(&x, &u), it.is_state(&next));
    let Instance { graph, variables, .. } = it;
    let required = conjuncts(&graph, stays).into_iter().map(|it| (Obligation::DecoyStays, it));
    let given =
        |input: &Vec<Rational>| input.iter().cloned().map(Interval::point).map(Some).collect();
    let flow = Flow {
        states: x.len(),
        drawn: x.len(),
        step: Move { next, required: required.collect(), ..Move::default() },
        first: Move { next: x, ..Move::default() },
        schedule: run.inputs.iter().map(given).collect(),
        tail: None,
        last: None,
        twins: Vec::new(),
        tubes: None,
        graph,
        variables,
    };

    let stepper = Stepper::new(&flow);
    let face = |(state, at)| Face { state, others: Vec::new(), range: Span::from(at) };
    let mut set = stepper.start(&Vec::from_iter(run.start.iter().enumerate().map(face)));
    let mut state: Vec<Interval> = run.start.iter().cloned().map(Interval::point).collect();
    let mut enclosures = Vec::new();
    for input in [None].into_iter().chain(run.inputs.iter().map(Some)) {
        let mut step = || {
            // An error is always in its range, so it may as well be none.
            let mut point = state.clone();
            point.extend(input.into_iter().flatten().cloned().map(Interval::point));
            point.resize(flow.variables.len(), Interval::point(Rational::ZERO));
            let allowed = if input.is_some() { may_step } else { may_start };
            let found = Evaluation::new(&flow.graph, &[allowed.0], &point, PRECISION);
            (found.truth(allowed) == Some(true)).then_some(())?;

            let mut before = set.take()?;
            before.keeps = SYMBOLS * flow.states;
            let moved = stepper.advance(&before);
            set = moved.next.filter(|_| !moved.is_lost && moved.unmet.is_empty());
            state =
                set.as_ref()?.values()[..flow.states].iter().map(|it| it.range.exactly()).collect();
            let roots = Vec::from_iter(outputs.iter().map(|it| it.0));
            let found = Evaluation::new(&flow.graph, &roots, &state, PRECISION);
            outputs.iter().map(|it| found.value(*it).cloned()).collect()
        };
        let Some(seen) = step() else { break };
        enclosures.push(seen);
    }
    enclosures
}
