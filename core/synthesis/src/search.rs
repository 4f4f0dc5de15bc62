//! The search from beginning to end: cheap families first, and more effort for what stays promising.

use opacert_abi::{Counterexample, Feedback};
use opacert_model::{Certificate, Expr, Graph, Obligation, Problem, Rational};

use crate::algebra::rewrite_all;
use crate::decoy::Decoy;
use crate::finite;
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::region::{Refutation, Region};
use crate::synthesis::Effort;

const ROUNDS: i32 = 5;
/// The work for a barrier grows with the number of states, from this many on.
const SMALL: f64 = 6.0;
/// In characters.
const SHORT_TABLE: usize = 20_000;
/// A given decoy with more nodes than this is a network, and no use to this learner.
const LARGEST_GIVEN: usize = 2000;

pub struct Options {
    pub problem: Problem,
    pub given: Option<Certificate>,
    pub seed: u64,
    pub effort: f64,
    pub most_rows: usize,
    pub most_splits: usize,
}

/// Hands each candidate and its kind to `judge`, which answers `None` to end the search.
pub fn search(options: Options, meter: &Meter, judge: &dyn Fn(String, String) -> Option<Feedback>) {
    let plant = PlantPair::new(options.problem);
    let mut table = finite::solve(&plant, meter).map(|table| table.write(&plant.problem));
    let mut graph = plant.graph.clone();
    let given = options.given.and_then(|given| given_decoy(&plant, &mut graph, &given));
    let mut region = Region::new(&plant, meter, graph, plant.secret.may_start, given, options.seed);
    let size = (plant.states().len() as f64 / SMALL).max(1.0);
    let mut proposed = Vec::new();
    for round in 0..ROUNDS {
        // A table is sure to be right, but a formula from the first round is better than a long one.
        if let Some(table) = table.take_if(|table| round > 0 || table.len() <= SHORT_TABLE)
            && let None | Some(Feedback::Accepted) = judge(table, "a table".into())
        {
            return;
        }
        let effort = Effort {
            round,
            factor: size * options.effort,
            most_cuts: options.most_rows,
            is_last_resort: round + 1 == ROUNDS,
        };
        while let Some((solution, kind)) = region.solve(effort, options.most_splits) {
            let certificate = solution.write(&plant.problem);
            if proposed.contains(&certificate) {
                region.withdraw();
                continue;
            }
            proposed.push(certificate.clone());
            let is_withdrawn = match judge(certificate, kind) {
                None | Some(Feedback::Accepted) => return,
                Some(Feedback::Refuted(points)) => region.refute(
                    &points.iter().map(|point| refutation(&plant, point)).collect::<Vec<_>>(),
                ),
                Some(Feedback::Undecided(_) | Feedback::None) => false,
            };
            if !is_withdrawn {
                region.withdraw();
            }
        }
    }
}

fn given_decoy(plant: &PlantPair, graph: &mut Graph, given: &Certificate) -> Option<Decoy> {
    let formulas = || given.decoy_start.iter().chain(&given.decoy_input).map(|formula| formula.0);
    if given.graph.reachable(formulas()).len() > LARGEST_GIVEN {
        return None;
    }
    let mut variables: Vec<Expr> =
        (0..plant.variables.len()).map(|index| graph.variable(index)).collect();
    let input = graph.import_values(&given.graph, &given.decoy_input, &variables);
    variables[plant.step()] = graph.constant(Rational::ZERO);
    let start = graph.import_values(&given.graph, &given.decoy_start, &variables);
    let [start, input] = [start, input].map(|formulas| rewrite_all(graph, &formulas, &[]));
    Some(Decoy { start, input, anchor: plant.secret.state.clone(), is_anchored: false })
}

fn refutation(plant: &PlantPair, counterexample: &Counterexample) -> Refutation {
    let values = plant.variables.iter().zip(&plant.ranges);
    let point =
        values.map(|(variable, (lower, _))| counterexample.value(&variable.name).unwrap_or(*lower));
    let starts = [Obligation::StartAllowed, Obligation::StartRelated].map(Obligation::name);
    Refutation {
        point: point.collect(),
        is_at_the_start: starts.contains(&counterexample.obligation.as_str()),
    }
}
