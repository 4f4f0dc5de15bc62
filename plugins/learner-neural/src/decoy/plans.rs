//! First guesses at a decoy. Each follows a reference, with or without feedback.

use std::rc::Rc;

use fastrand::Rng;
use opacert_model::{Cond, Node, Notion};
use opacert_numeric::conjuncts;

use super::reference::{Reference, references};
use super::targets::{Target, targets};
use super::ties::ties;
use crate::system::{Piece, RunPool, System};

/// The prices of steering, against that of an error.
const PRICES: [f64; 2] = [0.03, 3.0];

#[derive(Clone)]
pub struct Plan {
    pub reference: Rc<Reference>,
    pub target: Rc<Target>,
    /// The states that equal their reference for ever.
    pub tied: Vec<bool>,
    /// Whether a state that never changes is tied to where the decoy starts it.
    pub holds_constants: bool,
    /// The pieces of the set into which the decoy's input is clamped.
    pub inputs: Rc<Vec<Piece>>,
    /// The price of steering, if the decoy has feedback.
    pub price: Option<f64>,
}

/// Tiers of plans, from the easiest to prove: copies, other references, feedback, and feedback
/// that is clamped to keep the decoy in X.
pub fn plans(system: &mut System, pool: &RunPool, tie: bool, rng: &mut Rng) -> [Vec<Plan>; 4] {
    let targets = targets(system, pool, rng);
    let (plain, guards) = (system.exact.input, guards(system));
    let guarded = system.graph.all([&[plain], &guards[..]].concat());
    let [plain, guarded] =
        [plain, guarded].map(|set| system.whole.pieces(&mut system.graph, set, &system.insets));
    // The insets leave nothing of a very thin U, but a copied input is in it all the same.
    let plain = if plain.is_empty() { vec![system.whole.clone()] } else { plain };
    let (plain, guarded) = (Rc::new(plain), Rc::new(guarded));
    let mut tiers: [Vec<Plan>; 4] = Default::default();
    for target in targets.into_iter().map(Rc::new) {
        for reference in references(system, pool, &target).into_iter().map(Rc::new) {
            let tier = usize::from(!reference.is_copy());
            let tied = vec![false; system.layout.states];
            let (target, inputs) = (target.clone(), plain.clone());
            let untied =
                Plan { reference, target, tied, holds_constants: tie, inputs, price: None };
            let options = if tie {
                ties(system, pool, &untied.reference, &untied.target)
            } else {
                vec![untied.tied.clone()]
            };
            let open: Vec<Plan> =
                options.into_iter().map(|tied| Plan { tied, ..untied.clone() }).collect();
            let mut steered = vec![open[open.len() - 1].clone(), untied];
            steered.dedup_by_key(|plan| plan.steered(system));
            steered.retain(|plan| !plan.steered(system).is_empty());
            tiers[tier].extend(open);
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
