//! One task for a decoy: to follow the runs from some of the secret starts, under one cover.

use opacert_model::{Cond, Graph};
use opacert_plant::Run;

use crate::checks::Checks;
use crate::covers::covers;
use crate::meter::Meter;
use crate::plant::PlantPair;
use crate::runs::Runner;

/// Single steps from all over the window that are drawn, per state and input, and at the least.
const FRAGMENTS: (usize, usize) = (4, 64);

pub struct Subproblem<'a> {
    pub plant: &'a PlantPair,
    pub meter: &'a Meter<'a>,
    /// The plant's graph, and all that the decoys have added to it.
    pub graph: Graph,
    /// Where the secret runs start.
    pub starts: Cond,
    /// The part of the non-secret set that the decoy is to use.
    pub cover: Cond,
    pub seed: u64,
    pub checks: Checks,
    pub runner: Runner,
    /// Runs and fragments to try decoys on, with those that have defeated one.
    pub runs: Vec<Run>,
    /// Points at which candidates were refuted, over the plant's variables.
    pub hints: Vec<Vec<f64>>,
}

impl<'a> Subproblem<'a> {
    /// One for each cover of these starts, which are in `graph`. That extends the plant's.
    pub fn each(
        plant: &'a PlantPair,
        meter: &'a Meter<'a>,
        mut graph: Graph,
        starts: Cond,
        seed: u64,
    ) -> impl Iterator<Item = Self> {
        let covers = covers(plant, &mut graph, starts, seed).into_iter();
        covers.map(move |cover| Self::new(plant, meter, graph.clone(), [starts, cover], seed))
    }

    pub fn new(
        plant: &'a PlantPair,
        meter: &'a Meter<'a>,
        mut graph: Graph,
        [starts, cover]: [Cond; 2],
        seed: u64,
    ) -> Self {
        let checks = Checks::new(plant, &mut graph, cover);
        let mut runner = Runner::new(plant, &graph, starts, seed);
        let mut runs = runner.runs();
        runs.extend(plant.known_runs.iter().cloned());
        runs.extend(runner.fragments((FRAGMENTS.0 * plant.inputs().end).max(FRAGMENTS.1)));
        meter.spend(runs.iter().map(|run| run.points.len() * plant.inputs().end).sum());
        Self { plant, meter, graph, starts, cover, seed, checks, runner, runs, hints: Vec::new() }
    }

    pub fn whole_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.runs.iter().filter(|run| !run.is_fragment)
    }

    /// The first states and inputs of the runs.
    pub fn first_steps(&self) -> impl Iterator<Item = &Vec<f64>> + Clone {
        self.whole_runs().map(|run| &run.points[0])
    }

    /// The mean of the states and inputs along the runs.
    pub fn mean_step(&self) -> Vec<f64> {
        let steps = self.whole_runs().flat_map(|run| &run.points);
        let count = steps.clone().count().max(1) as f64;
        let mean = |index: usize| steps.clone().map(|step| step[index]).sum::<f64>() / count;
        (0..self.plant.inputs().end).map(mean).collect()
    }
}
