//! The search from beginning to end: cheap families first, and more effort for what stays promising.

use opacert_abi::{Counterexample, Feedback};
use opacert_model::{Certificate, Expr, Graph, Rational};

use crate::algebra::rewrite_all;
use crate::decoy::Decoy;
use crate::finite;
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::region::Region;
use crate::synthesis::Effort;
use crate::toolbox::{Refutation, Toolbox};

const ROUNDS: i32 = 5;
/// The work for a barrier grows with the number of states, from this many on.
const SMALL: f64 = 6.0;
/// In characters.
const SHORT_TABLE: usize = 20_000;

const ACCEPTED: &str = "its certificate was accepted";

/// What a search works on, and its line to the engine.
pub struct Assignment<'a> {
    pub plant: &'a PlantPair,
    /// A certificate to start from.
    pub given: Option<Certificate>,
    pub seed: u64,
    pub meter: &'a Meter<'a>,
    /// Takes a candidate and its kind, and answers `None` to end the search.
    pub judge: &'a dyn Fn(String, String) -> Option<Feedback>,
}

/// Returns why it ended.
pub fn search(assignment: Assignment, toolbox: &Toolbox) -> &'static str {
    let Assignment { plant, given, seed, meter, judge } = assignment;
    let table = toolbox.makes_tables.then(|| finite::solve(plant, meter)).flatten();
    let mut table = table.map(|table| table.write(&plant.problem));
    let given = given.filter(|given| {
        let formulas = given.decoy_start.iter().chain(&given.decoy_input).map(|formula| formula.0);
        given.graph.reachable(formulas).len() <= toolbox.largest_given
    });
    let mut graph = plant.graph.clone();
    let given = given.map(|given| given_decoy(plant, &mut graph, &given));
    let fenced = plant.with_fence();
    let regions = [plant].into_iter().chain(&fenced).map(|plant| {
        let (graph, given) = (graph.clone(), given.clone());
        (plant, Region::new(plant, toolbox, meter, graph, plant.secret.may_start, given, seed))
    });
    let mut regions: Vec<_> = regions.collect();
    let size = (plant.states().len() as f64 / SMALL).max(1.0);
    let mut proposed = Vec::new();
    for round in 0..ROUNDS {
        // A table is sure to be right, but a formula from the first round is better than a long one.
        if let Some(table) = table.take_if(|table| round > 0 || table.len() <= SHORT_TABLE)
            && let None | Some(Feedback::Accepted) = judge(table, "a table".into())
        {
            return ACCEPTED;
        }
        let effort =
            Effort { round, factor: size * toolbox.effort, is_last_resort: round + 1 == ROUNDS };
        for (plant, region) in &mut regions {
            while let Some((solution, kind)) = region.solve(effort, toolbox.most_splits) {
                let certificate = solution.fenced(plant).write(&plant.problem);
                if proposed.contains(&certificate) {
                    region.withdraw(&[]);
                    continue;
                }
                proposed.push(certificate.clone());
                match judge(certificate, kind) {
                    None | Some(Feedback::Accepted) => return ACCEPTED,
                    Some(Feedback::Refuted(points)) => {
                        let points: Vec<_> =
                            points.iter().map(|point| refutation(plant, point)).collect();
                        if !region.refute(&points) {
                            region.withdraw(&[]);
                        }
                    }
                    Some(Feedback::Undecided(obligations)) => region.withdraw(&obligations),
                    Some(Feedback::None) => region.withdraw(&[]),
                }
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
    let input = graph.import_values(&given.graph, &given.decoy_input, &variables);
    variables[plant.step()] = graph.constant(Rational::ZERO);
    let start = graph.import_values(&given.graph, &given.decoy_start, &variables);
    let [start, input] = [start, input].map(|formulas| rewrite_all(graph, &formulas, &[]));
    Decoy::aiming_at(plant.secret.state.clone(), start, input)
}

fn refutation(plant: &PlantPair, counterexample: &Counterexample) -> Refutation {
    let values = plant.variables.iter().zip(&plant.ranges);
    let point =
        values.map(|(variable, (lower, _))| counterexample.value(&variable.name).unwrap_or(*lower));
    Refutation { point: point.collect(), obligation: counterexample.obligation.clone() }
}
