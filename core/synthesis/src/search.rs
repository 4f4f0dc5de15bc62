//! The search from beginning to end: cheap families first, and more effort for what stays promising.

use opacert_model::{Certificate, Expr, Graph, Rational};

use crate::algebra::copy_all;
use crate::decoy::Decoy;
use crate::hindsight::{HindsightSearch, Trial};
use crate::meter::Meter;
use crate::offer::{Judge, Offers};
use crate::plant::PlantPair;
use crate::region::Region;
use crate::solution::Solution;
use crate::subproblem::Subproblem;
use crate::synthesis::Effort;
use crate::toolbox::Toolbox;

const ROUNDS: i32 = 5;
/// The round after which hindsight has its first turn: if no causal decoy follows the runs, and if one does.
const HINDSIGHT_AFTER: [i32; 2] = [1, 3];
/// Its turns have the work of these rounds.
const HINDSIGHT_ROUNDS: [i32; 2] = [1, 4];
/// The work for a barrier grows with the number of states, from this many on.
const SMALL: f64 = 6.0;

const ACCEPTED: &str = "its certificate was accepted";

/// What a search works on, and its line to the engine.
pub struct Assignment<'a> {
    pub plant: &'a PlantPair,
    /// A certificate to start from.
    pub given: Option<Certificate>,
    pub seed: u64,
    pub meter: &'a Meter<'a>,
    pub judge: Judge<'a>,
}

/// Returns why it ended.
pub fn search(assignment: Assignment, toolbox: &Toolbox) -> &'static str {
    let Assignment { plant, given, seed, meter, judge } = assignment;
    let given = given.filter(|given| {
        let formulas = given.decoy_start.iter().chain(&given.decoy_input).map(|formula| formula.0);
        given.graph.reachable(formulas).len() <= toolbox.largest_given
    });
    let mut graph = plant.graph.clone();
    let given = given.map(|given| given_decoy(plant, &mut graph, &given));
    let fenced = plant.with_fence();
    let regions = [plant].into_iter().chain(&fenced).map(|plant| {
        let subproblems =
            Subproblem::each(plant, meter, graph.clone(), plant.secret.may_start, seed);
        (plant, Region::new(subproblems, toolbox, given.clone()))
    });
    let mut regions: Vec<_> = regions.collect();
    let size = (plant.states().len() as f64 / SMALL).max(1.0);
    let mut offers = Offers::new(judge);
    let mut hindsight = None;
    let mut turns = HINDSIGHT_ROUNDS.into_iter().peekable();
    for round in 0..ROUNDS {
        let effort =
            Effort { round, factor: size * toolbox.effort, is_last_resort: round + 1 == ROUNDS };
        for (plant, region) in &mut regions {
            let write = |it: Solution, kind| (it.fenced(plant).write(&plant.problem), kind);
            if offers.make(plant, region, effort, write) {
                return ACCEPTED;
            }
        }
        let has_promise = regions.iter().any(|(_, region)| region.has_promise());
        let is_due = toolbox.has_hindsight && round >= HINDSIGHT_AFTER[usize::from(has_promise)];
        if let Some(round) = turns.next_if(|turn| is_due && *turn <= round) {
            let (asked, effort) = (&plant.problem, Effort { round, ..effort });
            let trial = Trial { asked, plant, toolbox, meter, judge, effort, seed };
            if hindsight.get_or_insert_with(|| HindsightSearch::new(plant)).run(&trial) {
                return ACCEPTED;
            }
        }
    }
    match regions[0].1.has_had_decoy() {
        None => "found no secret start to simulate from",
        Some(false) => toolbox.without_decoy,
        Some(true) => toolbox.without_barrier,
    }
}

fn given_decoy(plant: &PlantPair, graph: &mut Graph, given: &Certificate) -> Decoy {
    let mut variables: Vec<Expr> =
        (0..plant.variables.len()).map(|index| graph.variable(index)).collect();
    let input = copy_all(graph, &given.graph, &given.decoy_input, &variables);
    variables[plant.step()] = graph.constant(Rational::ZERO);
    let start = copy_all(graph, &given.graph, &given.decoy_start, &variables);
    Decoy::aiming_at(plant.secret.state.clone(), start, input)
}
