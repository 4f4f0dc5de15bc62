//! A plan written out: the decoy's start and input, clamped into their sets.

use opacert_lp::Affine;
use opacert_model::{Expr, Graph, Interval, Rational, Relation};
use opacert_numeric::decimal::significant;

use super::linear::gain;
use super::plans::Plan;
use super::targets::secret_states;
use crate::system::conditions::flattened;
use crate::system::{Clamp, Piece, System};

/// Gains below this share of an input's largest are dropped.
const FAINTEST_GAIN: f64 = 0.01;

/// Formulas over the entries of a point. A network's outputs are entries too.
#[derive(Clone)]
pub struct Formulas {
    pub graph: Graph,
    pub start: Corrected,
    pub input: Corrected,
    /// For each of the decoy's states, the formula over the secret run's that it always equals.
    pub ties: Vec<Option<Expr>>,
    /// What each of the decoy's states aims at.
    pub aims: Vec<Affine>,
}

#[derive(Clone)]
pub struct Corrected {
    pub values: Vec<Expr>,
    /// The number of outputs of the network that corrects the values.
    pub outputs: usize,
    /// How far the clamps move the corrected values, in units of leeway.
    pub excess: Expr,
}

impl Formulas {
    /// With `corrected`, networks add to the plan's start and input.
    pub fn new(system: &System, plan: &Plan, corrected: bool) -> Self {
        let states = system.layout.states;
        let mut writer = Writer { system, plan, graph: Graph::default() };
        let aims: Vec<Affine> =
            (0..states).map(|state| plan.reference.aim(system, state)).collect();
        let first_guess = writer.start(&aims, &[]).values;
        let is_held = |state: usize| {
            let reads = writer.graph.variables_in([first_guess[state].0]);
            plan.holds_constants && reads.iter().chain([&state]).all(|read| system.constant[*read])
        };
        let tie = |state: usize| (plan.tied[state] || is_held(state)).then_some(first_guess[state]);
        let ties: Vec<Option<Expr>> = (0..states).map(tie).collect();
        let is_open = |state: &usize| {
            let is_pinned = |region: &Piece| region.axes[*state].is_finite();
            corrected && ties[*state].is_none() && !plan.target.iter().all(is_pinned)
        };
        let start = writer.start(&aims, &(0..states).filter(is_open).collect::<Vec<_>>());
        let decoy = decoy_states(&mut writer.graph, system, &ties);
        let input = writer.input(&decoy, &aims, corrected);
        Self { graph: writer.graph, start, input, ties, aims }
    }

    /// The decoy's states that are not tied.
    pub fn free(&self) -> Vec<usize> {
        (0..self.ties.len()).filter(|state| self.ties[*state].is_none()).collect()
    }

    /// By how much the decoy's state exceeds what it aims at.
    pub fn error(&self, system: &System, state: usize) -> Affine {
        let mut error = Affine::term(system.layout.decoy(state));
        error.add(&-Rational::ONE, &self.aims[state]);
        error
    }
}

/// The decoy's states with the ties put in.
pub fn decoy_states(graph: &mut Graph, system: &System, ties: &[Option<Expr>]) -> Vec<Expr> {
    let state = |(state, tie): (usize, &Option<Expr>)| {
        tie.unwrap_or_else(|| graph.variable(system.layout.decoy(state)))
    };
    ties.iter().enumerate().map(state).collect()
}

struct Writer<'a> {
    system: &'a System,
    plan: &'a Plan,
    graph: Graph,
}

impl Writer<'_> {
    fn start(&mut self, aims: &[Affine], corrected: &[usize]) -> Corrected {
        let (system, plan) = (self.system, self.plan);
        let wish: Vec<Expr> = aims.iter().map(|aim| aim.build(&mut self.graph)).collect();
        let known = aims.iter().zip(&system.start_hull).map(|(aim, hull)| Some(image(aim, hull)));
        let known: Vec<Option<Interval>> = known.collect();
        // The secret's states are settled first, and the others then make way for them.
        let (mut everything, secret) = ((0..aims.len()).collect::<Vec<_>>(), secret_states(system));
        everything.sort_by_key(|state| !secret.contains(state));
        let untied: Vec<usize> =
            everything.iter().copied().filter(|state| !plan.tied[*state]).collect();
        let corrected: Vec<usize> =
            untied.iter().copied().filter(|state| corrected.contains(state)).collect();
        let corrected = &corrected[..];
        let telling = telling(&plan.target, &everything);
        let is_point = |region: &Piece| {
            telling.iter().all(|state| region.axes[*state].hull().as_point().is_some())
        };
        let are_points = plan.target.iter().all(is_point);
        let cases = plan.target.iter().map(|region| {
            let moved = self.clamped(region, &everything, &wish, &known);
            let distance = if are_points {
                self.power(&wish, region, &telling)
            } else {
                self.distance(&wish, &moved, &telling)
            };
            let first_guess = self.clamped(region, &untied, &wish, &known);
            let raw = self.with_outputs(first_guess, corrected);
            let mut values = self.clamped(region, corrected, &raw, &[]);
            values.push(self.distance(&raw, &values, corrected));
            (distance, values)
        });
        let cases = cases.collect();
        let mut values = nearest(&mut self.graph, cases);
        let excess = values.remove(aims.len());
        Corrected { values, outputs: corrected.len(), excess }
    }

    fn input(&mut self, decoy: &[Expr], aims: &[Affine], corrected: bool) -> Corrected {
        let (system, plan) = (self.system, self.plan);
        let mut wish = decoy.to_vec();
        for input in system.layout.input_range() {
            wish.push(plan.reference.aim(system, input).build(&mut self.graph));
        }
        let steered = plan.steered(system);
        let known = self.add_feedback(&mut wish, aims, &steered, corrected);
        let is_open = |input: &usize| corrected && !system.discrete[*input];
        let open: Vec<usize> = steered.iter().copied().filter(is_open).collect();
        let wish = self.with_outputs(wish, &open);
        let cases = plan.inputs.iter().map(|region| {
            let values = self.clamped(region, &steered, &wish, &known);
            (self.distance(&wish, &values, &telling(&plan.inputs, &steered)), values)
        });
        let cases = cases.collect();
        let values = nearest(&mut self.graph, cases);
        let excess = self.distance(&wish, &values, &open);
        Corrected { values: values[decoy.len()..].to_vec(), outputs: open.len(), excess }
    }

    /// Steers against the error that the next step would bring, nonlinear terms and all. Returns
    /// the ranges of the inputs that stay as they were.
    fn add_feedback(
        &mut self,
        wish: &mut [Expr],
        aims: &[Affine],
        steered: &[usize],
        corrected: bool,
    ) -> Vec<Option<Interval>> {
        let (system, plan, graph) = (self.system, self.plan, &mut self.graph);
        let untied: Vec<usize> = (0..aims.len()).filter(|state| !plan.tied[*state]).collect();
        let anchor = &plan.reference.anchor;
        let Some(gain) = plan.price.and_then(|p| gain(system, anchor, &untied, steered, p)) else {
            let range = |index: usize| {
                let is_kept = !corrected && system.axes[index].0.len() == 1;
                is_kept
                    .then(|| image(&plan.reference.aim(system, index), &system.axes[index].hull()))
            };
            return (0..wish.len()).map(range).collect();
        };
        let own: Vec<Expr> = (0..wish.len()).map(|index| graph.variable(index)).collect();
        let next = graph.import_values(&system.graph, &system.dynamics, &own);
        let decoy_next = graph.import_values(&system.graph, &system.dynamics, wish);
        for (row, &input) in gain.row_iter().zip(steered) {
            let (mut terms, mut constant) = (vec![(Rational::ONE, wish[input])], Rational::ZERO);
            for (entry, &state) in row.iter().zip(&untied) {
                if entry.abs() > FAINTEST_GAIN * row.amax() {
                    let weight =
                        significant(entry * system.leeway[input] / system.leeway[state], 2);
                    let share = aims[state].weights.get(&state).cloned().unwrap_or_default();
                    constant += &weight * &aims[state].constant;
                    terms.extend([(&weight * share, next[state]), (-weight, decoy_next[state])]);
                }
            }
            let sum = graph.sum(terms, constant);
            wish[input] = flattened(graph, sum);
        }
        Vec::new()
    }

    /// Adds a network's outputs, in order, to the given variables.
    fn with_outputs(&mut self, mut values: Vec<Expr>, corrected: &[usize]) -> Vec<Expr> {
        for (index, &variable) in corrected.iter().enumerate() {
            let output = self.graph.variable(self.system.layout.output(index));
            let scale = significant(self.system.leeway[variable], 2);
            let terms = vec![(Rational::ONE, values[variable]), (scale, output)];
            values[variable] = self.graph.sum(terms, Rational::ZERO);
        }
        values
    }

    fn clamped(
        &mut self,
        region: &Piece,
        movable: &[usize],
        wish: &[Expr],
        known: &[Option<Interval>],
    ) -> Vec<Expr> {
        let (source, insets) = (&self.system.graph, &self.system.insets);
        let mut values = wish.to_vec();
        Clamp { source, region, insets, movable }.apply(&mut self.graph, &mut values, known);
        values
    }

    /// Orders regions that are points as their squared distances would, but is affine in the wish.
    fn power(&mut self, wish: &[Expr], region: &Piece, variables: &[usize]) -> Expr {
        let (mut terms, mut constant) = (Vec::new(), Rational::ZERO);
        for &index in variables {
            let at = region.axes[index].hull().lower;
            let weight = significant(self.system.leeway[index].powi(-2), 1) * &at;
            constant += &weight * at;
            terms.push((weight * Rational::from(-2), wish[index]));
        }
        self.graph.sum(terms, constant)
    }

    fn distance(&mut self, a: &[Expr], b: &[Expr], variables: &[usize]) -> Expr {
        let terms = variables.iter().filter(|index| a[**index] != b[**index]).map(|&index| {
            let gap = self.graph.difference(a[index], b[index]);
            (significant(self.system.leeway[index].recip(), 2), self.graph.abs(gap))
        });
        let terms = terms.collect();
        self.graph.sum(terms, Rational::ZERO)
    }
}

/// The range of an aim, given that of its one variable.
fn image(aim: &Affine, range: &Interval) -> Interval {
    range.scaled(&aim.weights.values().cloned().sum()).shifted(&aim.constant)
}

/// Those of the variables in which the regions may differ.
fn telling(regions: &[Piece], variables: &[usize]) -> Vec<usize> {
    let differs = |variable: &usize| {
        regions.iter().any(|region| {
            region.axes[*variable] != regions[0].axes[*variable]
                || region.coupled.iter().any(|coupling| coupling.variables.contains(variable))
        })
    };
    variables.iter().copied().filter(differs).collect()
}

/// The values of the case with the least distance.
fn nearest(graph: &mut Graph, mut cases: Vec<(Expr, Vec<Expr>)>) -> Vec<Expr> {
    let (distance, mut chosen) = cases.pop().expect("a plan's sets are not empty");
    let mut later = vec![distance];
    for (distance, values) in cases.into_iter().rev() {
        // One comparison for each case: a proof would take a conjunction apart in every order.
        let rival = if let [only] = later[..] { only } else { graph.min(later.clone()) };
        let wins = graph.relate(rival, Relation::AtLeast, distance);
        for (chosen, value) in chosen.iter_mut().zip(values) {
            if *chosen != value {
                *chosen = graph.choose(wins, value, *chosen);
            }
        }
        later.push(distance);
    }
    chosen
}
