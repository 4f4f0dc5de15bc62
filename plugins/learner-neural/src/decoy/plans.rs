//! First guesses at a decoy. Each follows a mix of the secret run and a point of rest.

use std::rc::Rc;

use fastrand::Rng;
use opacert_model::{Cond, Node, Notion, Rational};
use opacert_numeric::{Affine, Tape, conjuncts};

use super::linear::equilibrium;
use super::targets::{Target, nearest_point, targets};
use super::ties::ties;
use crate::numbers::{extent, significant};
use crate::system::{Explorer, Region, System};

/// The shares of δ that a reference may use up.
const SPENT: [f64; 4] = [0.3, 0.55, 0.75, 0.92];
/// The prices of steering, against that of an error.
const PRICES: [f64; 2] = [0.03, 3.0];

/// The decoy's state and input aim at `share` of the secret run's, and the rest of the anchor.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub share: Rational,
    pub anchor: Vec<Rational>,
}

#[derive(Clone)]
pub struct Plan {
    pub reference: Rc<Reference>,
    pub target: Rc<Target>,
    /// The states that equal their reference for ever.
    pub tied: Vec<bool>,
    /// Whether a state that never changes is tied to where the decoy starts it.
    pub holds_constants: bool,
    /// The pieces of the set into which the decoy's input is clamped.
    pub inputs: Rc<Vec<Region>>,
    /// The price of steering, if the decoy has feedback.
    pub price: Option<f64>,
}

impl Reference {
    /// What the decoy's copy of a state or an input aims at. One that cannot be mixed is copied.
    pub fn aim(&self, system: &System, variable: usize) -> Affine {
        let input = variable.checked_sub(system.layout.states);
        if system.discrete[variable] || input.is_some_and(|input| system.problem.observed[input]) {
            return crate::frame::variable(variable);
        }
        let constant = (Rational::ONE - &self.share) * &self.anchor[variable];
        let mut aim = Affine { constant, ..Affine::default() };
        aim.add(&self.share, &crate::frame::variable(variable));
        aim
    }
}

/// Tiers of plans, from the easiest to prove: copies of the input, mixes, feedback, and feedback
/// that is clamped to keep the decoy in X.
pub fn plans(system: &mut System, explorer: &Explorer, tie: bool, rng: &mut Rng) -> [Vec<Plan>; 4] {
    let targets = targets(system, explorer, rng);
    let (plain, guards) = (system.exact.input, guards(system));
    let guarded = system.graph.all([&[plain], &guards[..]].concat());
    let [plain, guarded] = [plain, guarded]
        .map(|set| Rc::new(system.whole.pieces(&mut system.graph, set, &system.insets)));
    let mut tiers: [Vec<Plan>; 4] = Default::default();
    for target in targets.into_iter().map(Rc::new) {
        for reference in references(system, explorer, &target).into_iter().map(Rc::new) {
            let untied = vec![false; system.layout.states];
            let tied =
                if tie { ties(system, explorer, &reference, &target) } else { untied.clone() };
            let tier = usize::from(reference.share != Rational::ONE);
            let (target, inputs) = (target.clone(), plain.clone());
            let open = Plan { reference, target, tied, holds_constants: tie, inputs, price: None };
            let mut steered = vec![open.clone(), Plan { tied: untied, ..open.clone() }];
            steered.dedup_by_key(|plan| plan.steered(system));
            steered.retain(|plan| !plan.steered(system).is_empty());
            tiers[tier].push(open);
            for (plan, price) in steered.iter().flat_map(|plan| PRICES.map(|price| (plan, price))) {
                let plan = Plan { price: Some(price), ..plan.clone() };
                if !guards.is_empty() && !guarded.is_empty() {
                    tiers[3].push(Plan { inputs: guarded.clone(), ..plan.clone() });
                }
                tiers[2].push(plan);
            }
        }
    }
    tiers
}

impl Plan {
    /// The inputs, as variables, that the decoy may choose without breaking a tie.
    pub fn steered(&self, system: &System) -> Vec<usize> {
        let tied = system.dynamics.iter().zip(&self.tied).filter(|(_, tied)| **tied);
        let bound = system.graph.variables_in(tied.map(|(next, _)| next.0));
        let inputs = system.layout.input_range().zip(&system.problem.observed);
        let free = inputs.filter(|(input, observed)| !**observed && !bound.contains(input));
        free.map(|(input, _)| input).collect()
    }
}

/// The comparisons that the decoy's next state must meet and that its input bears on.
fn guards(system: &mut System) -> Vec<Cond> {
    let mut sets = vec![system.exact.state];
    if system.problem.notion != Notion::InitialState {
        sets.push(system.exact.non_secret);
    }
    let (source, graph) = (system.graph.clone(), &mut system.graph);
    let next = sets.into_iter().map(|set| graph.import_condition(&source, set, &system.dynamics));
    let next = next.collect();
    let next = graph.all(next);
    let is_guard = |part: &Cond| {
        matches!(graph.node(part.0), Node::Compare(..))
            && graph.variables_in([part.0]).last().is_some_and(|v| *v >= system.layout.states)
    };
    conjuncts(graph, next).into_iter().filter(is_guard).collect()
}

/// The secret run itself, and mixes with points of rest: amid the runs, and in the target.
fn references(system: &System, explorer: &Explorer, target: &Target) -> Vec<Reference> {
    let states = system.layout.states;
    let rows = || explorer.runs.iter().flat_map(|run| &run.0);
    let amid = |state: usize| {
        let (low, high) = extent(rows().map(|row| row[state]));
        low.midpoint(high)
    };
    let amid: Vec<f64> = (0..states).map(amid).collect();
    let inputs: Vec<f64> = system.layout.input_range().map(|input| system.centre(input)).collect();
    let middle = |state: usize| target[0].axes[state].hull().middle().to_f64();
    let goals = [nearest_point(&target[0], &amid), (0..states).map(middle).collect(), amid];
    let anchors = goals.map(|goal| equilibrium(system, &[goal, inputs.clone()].concat()));

    let mut outputs = Tape::new(&system.graph, system.outputs.iter().map(|output| output.0));
    let seen: Vec<Vec<f64>> = rows().map(|row| outputs.run(row).values().collect()).collect();
    let mut references = vec![Reference { share: Rational::ONE, anchor: anchors[2].clone() }];
    for anchor in anchors {
        outputs.run(&anchor.iter().map(Rational::to_f64).collect::<Vec<_>>());
        let widest = outputs.values().enumerate().map(|(output, resting)| {
            let (low, high) = extent(seen.iter().map(|values| values[output]));
            (high - resting).max(resting - low) / system.problem.precision_of(output).to_f64()
        });
        let widest = widest.fold(0.0, f64::max).max(SPENT[SPENT.len() - 1]);
        for spent in SPENT {
            let share = Rational::ONE - significant(spent / widest, 2);
            let reference = Reference { share, anchor: anchor.clone() };
            if reference.share != Rational::ONE && !references.contains(&reference) {
                references.push(reference);
            }
        }
    }
    references
}
